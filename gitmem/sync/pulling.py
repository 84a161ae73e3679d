"""Taking a fetched commit into the branch. It needs no network, and runs as the only writer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gitmem.config.settings import require_known_format
from gitmem.errors import Code, GitmemError
from gitmem.git import commits
from gitmem.git.ancestry import Divergence, diverge, is_ancestor
from gitmem.merge.renames import find_renames
from gitmem.model import layout
from gitmem.model.changes import Entry
from gitmem.model.paths import is_page
from gitmem.model.quoting import counted
from gitmem.replica import messages
from gitmem.replica.path_events import Revived
from gitmem.replica.replica import Replica
from gitmem.replica.snapshot import why_hold
from gitmem.sync import stale_links
from gitmem.sync.gate import own_changes
from gitmem.sync.merging import merge_commit, merged_tree, settings_at
from gitmem.sync.source_code import refuse_to_pull_over_code
from gitmem.worktree.seen import PathEvent, Update

Decision = Literal["join", "adopt", "republish", "squash", "confirm", "restore"]
"""A person's answer to a hold."""

_BEFORE_ADOPTING = "refs/gitmem/before-adopting"


class MassDeletionError(GitmemError):
    def __init__(self, cause: str, paths: list[str]) -> None:
        super().__init__(
            Code.HELD,
            f"{cause} on the remote, so nothing was pulled",
            "run `gitmem hold restore` to undo that, or `gitmem hold confirm` if that was meant",
        )
        self.paths = paths


@dataclass(frozen=True)
class Pull:
    replica: Replica
    theirs: str | None
    last: str | None
    """The remote's commit that was merged last."""
    decision: Decision | None = None

    def run(self) -> int:
        """Returns how many commits came in."""
        repository, ours = self.replica.repository, self.replica.working_copy.head()
        apart = diverge(repository, ours, self.theirs)
        # An answer counts only where there is a question: one sync covers several repositories.
        refusal = self._refusal(ours, apart)
        if self.decision == "republish" and self._may_republish(ours, apart):
            return 0
        require_known_format(settings_at(repository, self.theirs).shared, "the remote")
        if refusal and ours and self.theirs and self.decision == "adopt":
            refuse_to_pull_over_code(self.replica.working_copy, ours, ours, self.theirs)
            self.replica.set_ref(_BEFORE_ADOPTING, ours)
            self.replica.advance(ours, self._replayed(ours, self.theirs))
            return len(apart.behind)
        if refusal and self.decision != "join":
            raise refusal
        if self.theirs and apart.behind:
            base = next(iter(apart.bases), None)
            refuse_to_pull_over_code(self.replica.working_copy, base, ours, self.theirs)
            new = (
                merge_commit(repository, ours, self.theirs) if ours and apart.ahead else self.theirs
            )
            self.replica.advance(ours, self._settle_deletions(ours, new, apart))
            merged = [*apart.behind, repository.commit(new)]
            self._notice_revivals(merged)
            self._notice_stale_links(merged)
        if self.decision == "squash" and apart.ahead and (head := self.replica.working_copy.head()):
            tree = repository.commit(head).tree
            self.replica.advance(head, self._commit(tree, self.theirs, "Squash unpushed work"))
        return len(apart.behind)

    def _refusal(self, ours: str | None, apart: Divergence) -> GitmemError | None:
        if self._has_dropped(self.theirs, kept_by=ours):
            return GitmemError(
                Code.REMOTE_REWRITTEN,
                "the remote was force-pushed or replaced, so sync has stopped; "
                "the pages here are intact",
                "`gitmem sync --adopt` takes the remote's history and replays unpushed work on it; "
                "`gitmem sync --republish` puts this history back; `--join` merges the two",
            )
        if apart.ahead and self._has_dropped(ours, kept_by=self.theirs):
            return GitmemError(
                Code.HELD,
                "the history here was rewritten after it was synced, so sync has stopped; "
                "a merge would bring back what was removed",
                "`gitmem sync --republish` forces this history onto the remote; "
                "`gitmem sync --join` merges the two",
            )
        if ours and self.theirs and not apart.bases:
            return GitmemError(
                Code.UNRELATED_HISTORY,
                "the remote shares no history with this base; nothing was changed",
                "check the URL; to merge the two sets of pages, run `gitmem sync --join`",
            )
        return None

    def _has_dropped(self, side: str | None, *, kept_by: str | None) -> bool:
        """Whether a merge would bring back synced commits that one side had, and has no more."""
        repository = self.replica.repository
        if is_ancestor(repository, self.last, side):
            return False
        shared = diverge(repository, kept_by, self.last).bases
        return not all(is_ancestor(repository, commit, side) for commit in shared)

    def _may_republish(self, ours: str | None, apart: Divergence) -> bool:
        """Whether our history is to replace the remote's. False if neither was rewritten."""
        # With no record of the last sync a rewrite cannot be told, so the person is believed.
        if self.last is None or self._has_dropped(self.theirs, kept_by=ours):
            return ours is not None
        if not self._has_dropped(ours, kept_by=self.theirs):
            return bool(ours and self.theirs and not apart.bases)
        if news := diverge(self.replica.repository, self.theirs, self.last).ahead:
            span = f"{self.last[:12]}..{(self.theirs or '')[:12]}"
            raise GitmemError(
                Code.HELD,
                f"nothing was republished: the remote has gained {counted(len(news), 'commit')} "
                "since the last sync, which would be lost",
                f"`git log {span}` shows what; take what should stay with `git cherry-pick`, "
                "then run `git push --force-with-lease`",
            )
        return True

    def _replayed(self, ours: str | None, theirs: str) -> str:
        repository = self.replica.repository
        base = next(iter(diverge(repository, ours, self.last or theirs).bases), None)
        tree, _ = merged_tree(repository, base, ours, theirs)
        if not repository.trees.entry(tree, layout.CONFIG):
            # Without its settings the folder would no longer be a base.
            tree = repository.trees.edit(
                tree, {layout.CONFIG: repository.entry(ours, layout.CONFIG)}
            )
        if tree == repository.tree_of(theirs):
            return theirs
        return self._commit(tree, theirs, "Replay unpushed work on the remote's new history")

    def _settle_deletions(self, ours: str | None, new: str, apart: Divergence) -> str:
        lost = self._lost_files(ours, new, apart)
        if not (cause := why_hold(self.replica.working_copy, list(lost))):
            return new
        repository = self.replica.repository
        if self.decision == "confirm":
            message = f"Confirm the deletion of {len(lost)} files"
            return self._commit(repository.commit(new).tree, new, message, confirms=new)
        if self.decision == "restore":
            message = f"Restore {len(lost)} deleted files"
            return self._commit(repository.edit(new, lost), new, message, confirms=new)
        raise MassDeletionError(cause, sorted(lost))

    def _lost_files(self, ours: str | None, new: str, apart: Divergence) -> dict[str, Entry]:
        """Those that plain git removed. What gitmem commits has passed this hold where it began."""
        repository = self.replica.repository
        confirmed = [name for c in apart.behind for name in c.trailers(commits.CONFIRMS)]
        confirmed = [name for name in confirmed if repository.resolve(name, None) == name]
        foreign = [
            commit
            for commit in apart.behind
            if not commit.is_ours
            and not any(is_ancestor(repository, commit.id, name) for name in confirmed)
        ]
        changes = repository.diff(ours, new) if foreign and ours else []
        lost = {
            path: old
            for path, old, now in changes
            if old
            and (not now or (is_page(path) and not (repository.read(new, path) or b"").strip()))
        }
        if not why_hold(self.replica.working_copy, list(lost)):
            return {}
        touched = {change.path for commit in foreign for change in own_changes(repository, commit)}
        renamed = find_renames(changes, repository.blob)
        return {path: old for path, old in lost.items() if path in touched and path not in renamed}

    def _notice_revivals(self, merged: list[commits.Commit]) -> None:
        working_copy = self.replica.working_copy
        head, now = working_copy.head(), working_copy.clock().timestamp()
        entries = {
            path: working_copy.repository.entry(head, path) for c in merged for path in c.revived
        }
        added: list[PathEvent] = [
            Revived(path, now, entry.blob) for path, entry in entries.items() if entry
        ]
        if added and self.last:
            working_copy.seen.record(Update(added=added), working_copy.seen.head())

    def _notice_stale_links(self, merged: list[commits.Commit]) -> None:
        if self.last:  # To a new clone, all of history has just come in.
            for commit in merged:
                stale_links.record(self.replica.working_copy, commit.id, commit.unmended)

    def _commit(self, tree: str, parent: str | None, message: str, confirms: str = "") -> str:
        writer = messages.local_operator(self.replica.working_copy)
        trailers = messages.trailers(writer, self.decision or "sync", {})
        trailers += [(commits.CONFIRMS, confirms)] if confirms else []
        author = messages.author(self.replica.working_copy, writer)
        parents = [parent] if parent else []
        return self.replica.repository.add_commit(tree, parents, author, message, trailers)
