"""Group commit: several writes, each a commit on top of the last, that share one flush."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import Any

from gitmem.model.changes import Entry
from gitmem.model.paths import ancestors, fold, is_page
from gitmem.replica import committing, messages
from gitmem.replica.admission import admit, planned
from gitmem.replica.snapshot import Snapshot
from gitmem.replica.working_copy import WorkingCopy
from gitmem.replica.write_queue import Outcome, Write
from gitmem.worktree.seen import Update

_MOST_WRITES = 64
_OPEN_SECONDS = 0.5
"""For so long a group takes more writes, while those in it wait for their answer."""


class _CannotFollowError(Exception):
    """The write has to see the files as the commits before it leave them."""


class Group:
    """Commits that are in memory only. The caller holds the writer's lock.

    Until the branch moves, the files on disk are behind these commits. So a write that depends on
    the files, or that would be refused, does not join. It goes first in a later group, where it is
    judged by what is really stored and raises its own error.
    """

    def __init__(self, working_copy: WorkingCopy, all_suspects: Callable[[], list[str]]) -> None:
        self.start = self.tip = working_copy.head()
        self.update = Update()
        """The hand edits that the first write took in."""
        self._working_copy = working_copy
        self._all_suspects = all_suspects
        self._scanner = working_copy.scanner()
        self._results: dict[Write[Any], tuple[Outcome, Any]] = {}
        self._spellings: dict[str, str] = {}
        self._is_open = True

    def __len__(self) -> int:
        return len(self._results)

    def gather(self, first: Write[Any], followers: Iterable[Write[Any]]) -> None:
        """Make the first write's commit or raise its error; then those of others that can join."""
        self._add(first)
        closing_time = time.monotonic() + _OPEN_SECONDS
        for write in followers if self._is_open else ():
            try:
                with self._working_copy.repository.objects.discarded_on_error():
                    write.context.run(self._add, write)
            except Exception:
                write.must_lead = True
            if not self._is_open or len(self) >= _MOST_WRITES or time.monotonic() > closing_time:
                return

    def acknowledge(self) -> None:
        """Once the branch is at the tip."""
        for write, result in self._results.items():
            write.result = result

    def _add(self, write: Write[Any]) -> None:
        working_copy = self._working_copy
        with working_copy.ahead_at(self.tip):
            snapshot = Snapshot(working_copy, self._all_suspects, scanner=self._scanner)
            change, report = planned(snapshot, write.plan)
            files = admit(working_copy, snapshot, change, self.start)
        has_edits = bool(snapshot.files or snapshot.update.marks)
        if self._results and (has_edits or snapshot.held or self._is_spelt_otherwise(files)):
            raise _CannotFollowError
        head = edited = committing.add_edits(working_copy, snapshot)
        if files:
            trailers = messages.trailers(write.writer, change.action, change.moves)
            head = committing.add_commit(
                working_copy, edited, files, write.writer, change.message, trailers
            )
        outcome = Outcome(head, working_copy.repository.diff(edited, head))
        if not self._results:
            self.update = snapshot.update
        self.tip = head
        self._results[write] = (outcome, report)
        self._spellings |= {fold(name): name for name in _names(files)}
        # Settings and git's rules are read from the disk, so the next write needs them there.
        self._is_open = not has_edits and all(map(is_page, files))

    def _is_spelt_otherwise(self, files: dict[str, Entry | None]) -> bool:
        """Only the disk can tell whether it takes `A.md` and `a.md` for one name."""
        return any(self._spellings.get(fold(name), name) != name for name in _names(files))


def _names(paths: Iterable[str]) -> set[str]:
    return {name for path in paths for name in (*ancestors(path), path)}
