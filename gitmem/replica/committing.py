"""Making commits in memory. They last once the branch is moved to them."""

from __future__ import annotations

from gitmem.model.changes import Entry
from gitmem.replica import messages
from gitmem.replica.messages import Writer
from gitmem.replica.snapshot import Snapshot
from gitmem.replica.working_copy import WorkingCopy


def add_edits(
    working_copy: WorkingCopy,
    snapshot: Snapshot,
    message: str = "",
    action: str = "edit",
    writer: Writer | None = None,
) -> str | None:
    """The commit of the snapshot's hand edits, or its head if it has none."""
    if not snapshot.files:
        return snapshot.head
    message = message or messages.describe_edits(snapshot.changes(), snapshot.moves)
    writer = writer or messages.local_operator(working_copy)
    trailers = messages.trailers(writer, action, snapshot.moves)
    trailers += messages.revivals(snapshot.revived)
    return add_commit(working_copy, snapshot.head, snapshot.files, writer, message, trailers)


def add_commit(
    working_copy: WorkingCopy,
    parent: str | None,
    files: dict[str, Entry | None],
    writer: Writer,
    message: str,
    trailers: list[tuple[str, str]],
) -> str:
    repository = working_copy.repository
    tree = repository.edit(parent, files)
    author = messages.author(working_copy, writer)
    return repository.add_commit(tree, [parent] if parent else [], author, message, trailers)
