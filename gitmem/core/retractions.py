"""What was retracted stays out, whichever way an agent writes it again."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.git.history import Revision
from gitmem.model import forgotten
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import page_at
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import is_page, join
from gitmem.model.quoting import inline

if TYPE_CHECKING:
    from gitmem.core.session import Session

FORGET = "forget"
REMEMBER = "remember"
UNFORGET = "unforget"
"""An agent restores what an agent forgot."""


def is_retracted(page: Page | None) -> bool:
    return page is not None and page.value("status") == "retracted"


def is_by_agent(revision: Revision | None) -> bool:
    return revision is not None and revision.actor.startswith("agent:")


def retraction_of(session: Session, path: str) -> Revision | None:
    """The commit since which the page at this full path has been retracted, if there is one."""
    prefix, inner = split(path)
    store = session.base.make_store(prefix)
    found = None
    for revision in store.working_copy.history.revisions(store.head(), inner):
        data = store.repository.blob(revision.blob) if revision.blob else b""
        if not is_retracted(parse_page(inner, data)):
            break
        found = revision
    return found


def require_nothing_revived(session: Session, prefix: str, tree: Tree, change: ChangeSet) -> None:
    """Refuse an agent's change that would bring a retracted page, or its text, back."""
    if change.action in ("restore", UNFORGET):
        return
    origins = {new: old for old, new in change.moves.items()}
    for path, data in change.files.items():
        full = join(prefix, path)
        if not is_page(path) or path in change.moves:
            continue
        old = page_at(tree, origins.get(path, path))
        new = None if data is None else parse_page(path, data)
        if is_retracted(new):
            continue
        if is_retracted(old) and session.access.can_read(full):
            # Deleting it would leave nothing to compare the next write with.
            if new or not is_by_agent(retraction_of(session, full)):
                raise stays_out(session, full)
        elif new and (twin := _retracted_twin(session, prefix, tree, new, old)):
            raise stays_out(session, twin)


def stays_out(session: Session, path: str) -> GitmemError:
    """The refusal, with who retracted the page, when and why."""
    message = f"{path} was retracted"
    if revision := retraction_of(session, path):
        message += f" by {revision.actor} on {revision.time:%Y-%m-%d}"
        if revision.action in ("retract", FORGET):
            message += f" ({inline(revision.message)})"
    return GitmemError(
        Code.FORBIDDEN,
        f"{message}, so it and its text stay out; nothing was written",
        f"do not rely on it; if the user wants it back, `gitmem restore {shlex.quote(path)}`, or "
        "remember its text with `replaces` set to that path; put anything else under a new name",
    )


def _retracted_twin(
    session: Session, prefix: str, tree: Tree, new: Page, old: Page | None
) -> str | None:
    """The full path of a retracted page that says what `new` newly says."""
    from gitmem.recall.lifecycle import RETRACTED
    from gitmem.recall.resemblance import same_as
    from gitmem.recall.scope import applying_in

    if old and old.body == new.body:
        return None
    known = set(forgotten.entries_of(old)) if old else set()
    for entry in forgotten.entries_of(new):
        if entry not in known and is_retracted(page_at(tree, entry.forgotten_path)):
            return join(prefix, entry.forgotten_path)
    corpus = session.corpus(only=[join(prefix, new.path)])
    if not (corpus.view.column("status") == RETRACTED).any():
        return None
    allowed = (corpus.status == RETRACTED) & corpus.readable & ~corpus.mounted
    if project := new.value("project"):
        allowed &= applying_in(corpus, project)
    row = same_as(corpus, new.body, allowed)
    if row is None:
        return None
    # An archived note is retracted through the entry that it was filed as.
    return corpus.path(int(corpus.life.entry[row]))
