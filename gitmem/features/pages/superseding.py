"""Going back to an earlier decision: a page supersedes the one that had superseded it."""

from __future__ import annotations

from dataclasses import replace

from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.model import frontmatter
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft, page_at
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, join


def without_circles(session: Session, prefix: str, tree: Tree, change: ChangeSet) -> ChangeSet:
    """The change, and with it the removal of each older claim that would close a circle."""
    draft = Draft(tree)
    for path, data in change.files.items():
        old = page_at(tree, path) if is_page(path) else None
        if not old or data is None:
            continue
        claims = parse_page(path, data).values("supersedes")
        if claims and claims != old.values("supersedes"):
            _drop_claims_on(session, draft, join(prefix, path), claims)
    edited = draft.changes(change.action, change.message).files
    others = {path: data for path, data in edited.items() if path not in change.files}
    return replace(change, files={**change.files, **others})


def _drop_claims_on(session: Session, draft: Draft, path: str, claims: list[str]) -> None:
    """Of all that the page will supersede, let none claim to supersede it."""
    from gitmem.recall.lifecycle import claimed_path, reach

    corpus = session.corpus(only=[path])
    targets = filter(None, (claimed_path(corpus, path, claim) for claim in claims))
    rows = {row for row in map(corpus.row, targets) if row is not None}
    for other in map(corpus.path, rows | reach(corpus.life.older, rows)):
        prefix, inner = split(other)
        page = page_at(draft, inner) if prefix == split(path)[0] and other != path else None
        if not page:
            continue
        theirs = page.values("supersedes")
        kept = [claim for claim in theirs if claimed_path(corpus, other, claim) != path]
        if kept != theirs:
            keys = {"supersedes": kept or None}
            draft.write(inner, frontmatter.update(draft.read(inner) or b"", keys))
