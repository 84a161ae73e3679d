"""Saying that sync is failing, to someone who did not ask."""

from __future__ import annotations

from gitmem.core.store import Store
from gitmem.errors import Code

_NO_TROUBLE = (Code.NO_REMOTE, Code.BUSY)


def sync_trouble(store: Store) -> str:
    """A sentence if the repository's last sync failed, else `""`.

    It gives only the kind of error, as the error itself may name the remote or any page.
    """
    from gitmem.sync.upstream import Upstream

    report = Upstream(store.replica).report()
    code = report.error and report.error.get("code")
    if not code or code in _NO_TROUBLE:
        return ""
    what = f"Sync of {store.prefix}" if store.prefix else "Sync"
    since = f", and last worked on {report.synced_at[:10]}" if report.synced_at else ""
    return f"{what} is failing ({code}){since}; see `gitmem status`."


def write_notices(store: Store) -> list[str]:
    """For the reply to a write, which is safe here and yet reaches nobody else."""
    trouble = sync_trouble(store)
    return [f"{trouble} Until it works, writes stay on this machine."] if trouble else []
