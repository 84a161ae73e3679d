"""Taking a push into a base, whose files must follow its branch."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path

from gitmem import clock
from gitmem.config.settings import Settings, require_known_format
from gitmem.errors import Code, GitmemError
from gitmem.git.ancestry import is_ancestor
from gitmem.git.refs import HEADS
from gitmem.git.remote.transport import Remote
from gitmem.git.repository import Repository
from gitmem.replica.replica import Replica
from gitmem.replica.working_copy import WorkingCopy
from gitmem.sync.erasure import hub
from gitmem.sync.gate import push_refusals
from gitmem.sync.merging import settings_at

_MOST_PROBLEMS_NAMED = 5
_FOR_A_MEMBER = "a current `gitmem sync` in that clone mends this, and proposes what has to wait"

Objections = Callable[[], Iterable[str]]
"""Why the pusher's rights do not cover the push. It is asked under the write lock."""


def receive(
    replica: Replica,
    old: str | None,
    new: str,
    *,
    may_erase: bool = False,
    objections: Objections = tuple,
) -> bool:
    """Move the branch to a commit whose objects have arrived. False if it is no longer at `old`."""
    with hub.leaving_nothing_erased(replica, old, new):
        return _receive(replica, old, new, may_erase, objections)


def _receive(
    replica: Replica, old: str | None, new: str, may_erase: bool, objections: Objections
) -> bool:
    repository = replica.repository
    if replica.working_copy.head() != old:
        return False
    verdict = hub.judge(repository, old, new, may_erase=may_erase)
    if verdict.refusal:
        raise _refused(verdict.refusal, hub.ADVICE)
    if not is_ancestor(repository, verdict.known, new):
        why = "non-fast-forward: it would drop commits that this base has"
        raise _refused(why, "pull, then push again")
    require_known_format(settings_at(repository, new).shared, "the push")
    if problems := push_refusals(repository, verdict.known, new):
        named = "; ".join(map(str, problems[:_MOST_PROBLEMS_NAMED]))
        raise _refused(named, "mend these, then push again")
    if verdict.record:
        return hub.take(replica, verdict, old, new)

    def attempt() -> bool:
        if is_at_old := replica.working_copy.head() == old and hub.is_whole(replica, old, new):
            if named := "; ".join(islice(objections(), _MOST_PROBLEMS_NAMED)):
                raise _refused(named, _FOR_A_MEMBER)
            replica.advance(old, new)
        return is_at_old

    return replica.transact(attempt)


def push_to_base(sender: Replica, folder: Path, old: str | None, new: str, timeout: float) -> bool:
    """Push to a base on this machine, through that base's own writer."""
    with closing(Replica(WorkingCopy(Repository(folder), Settings, clock.now))) as receiver:
        with closing(
            Remote(str(sender.working_copy.root), receiver.repository.git_dir, timeout)
        ) as remote:
            remote.fetch(HEADS + sender.working_copy.branch)
        return receive(receiver, old, new, may_erase=True)


def _refused(why: str, hint: str) -> GitmemError:
    return GitmemError(Code.PUSH_REJECTED, f"the push was refused: {why}", hint)
