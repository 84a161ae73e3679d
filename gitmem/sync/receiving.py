"""Taking a push into a base, whose files must follow its branch."""

from __future__ import annotations

from contextlib import closing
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
from gitmem.sync.gate import push_refusals
from gitmem.sync.merging import settings_at

_MOST_PROBLEMS_NAMED = 5


def receive(replica: Replica, old: str | None, new: str) -> bool:
    """Move the branch to a commit whose objects have arrived. False if it is no longer at `old`."""
    repository = replica.repository
    if replica.working_copy.head() != old:
        return False
    if not is_ancestor(repository, old, new):
        raise _refused("it would drop commits that this base has", "pull, then push again")
    require_known_format(settings_at(repository, new).shared, "the push")
    if problems := push_refusals(repository, old, new):
        named = "; ".join(map(str, problems[:_MOST_PROBLEMS_NAMED]))
        raise _refused(named, "mend these, then push again")

    def attempt() -> bool:
        if is_at_old := replica.working_copy.head() == old:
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
        return receive(receiver, old, new)


def _refused(why: str, hint: str) -> GitmemError:
    return GitmemError(Code.PUSH_REJECTED, f"the push was refused: {why}", hint)
