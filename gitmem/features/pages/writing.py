"""Writing, moving and deleting pages."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gitmem.core.arguments import Names, PagePath, names
from gitmem.core.lookup import Lookup
from gitmem.core.session import Session, Written, in_one_view
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.pages import plans
from gitmem.features.pages.mending import mend_held
from gitmem.features.pages.moving import plan_move, plan_no_change
from gitmem.features.pages.superseding import without_circles
from gitmem.model import fields, layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft
from gitmem.model.page import parse_page
from gitmem.model.paths import clean_path, is_page, is_under, join, name_of, page_path


@dataclass(frozen=True)
class NewPage:
    """One page for `memoize_all`. `meta` holds frontmatter keys to set in its text."""

    path: PagePath | None
    text: str | bytes
    meta: Mapping[str, Any] = field(default_factory=dict)


def memoize(
    session: Session,
    path: PagePath | None = None,
    text: str | bytes = "",
    *,
    title: str | None = None,
    tags: Names = None,
    meta: Mapping[str, Any] | None = None,
    supersedes: PagePath | Sequence[PagePath] | None = None,
    source: str | None = None,
    replace: bool = False,
    if_version: str | None = None,
    message: str = "",
    provenance: bool = True,
) -> Written:
    listed = fields.as_list("tags", names(tags))
    options = {"title": title, "tags": listed, "supersedes": supersedes}
    keys = {key: value for key, value in options.items() if value} | dict(meta or {})
    return memoize_all(
        session,
        [NewPage(path, text, keys)],
        source=source,
        replace=replace,
        if_version=if_version,
        message=message,
        provenance=provenance,
    )


@in_one_view
def memoize_all(
    session: Session,
    pages: Sequence[NewPage],
    *,
    source: str | None = None,
    replace: bool = False,
    if_version: str | None = None,
    message: str = "",
    provenance: bool = True,
) -> Written:
    session.refuse_guest("write")
    lookup = Lookup(session, source)
    files = {}
    for page in pages:
        keys = _with_targets(session, page.meta)
        data = plans.stored_form(page.text, keys)
        given = session.path(page.path) if page.path else plans.name_for(data)
        path = _place(lookup, given, replace, if_version)
        if lookup.project_folder and is_under(path, lookup.project_folder):
            data = plans.stored_form(data, {"project": session.project})
        if provenance and (keys or session.caller.is_agent):
            data = plans.stored_form(data, _provenance(session, path, data))
        if path in files or path in fields.as_list("supersedes", keys.get("supersedes")):
            hint = "name each page once; `replace` supersedes a page's own former version"
            raise GitmemError(Code.INVALID_ARGUMENT, f"{path} is given twice", hint)
        files[path] = data
    prefix = _one_repository(session, files)
    inner = {split(path)[1]: data for path, data in files.items()}

    def plan(tree: Tree) -> ChangeSet:
        change = plans.plan_memoize(tree, inner, message, replace=replace, if_version=if_version)
        return without_circles(session, prefix, tree, change)

    return session.write(plan, prefix, path=next(iter(inner)))


@in_one_view
def append(
    session: Session,
    path: PagePath,
    text: str,
    *,
    key: str = "",
    source: str | None = None,
    message: str = "",
) -> Written:
    lookup = Lookup(session, source)
    place = lookup.for_new(session.path(path))
    first_lines = plans.first_lines(split(place)[1])
    start = None
    if first_lines is None:
        place = lookup.existing(path)
    elif session.project and layout.is_daily_note(split(place)[1]):
        # Everyone's daily note goes to the start of conversations in every project.
        place = join(lookup.project_folder, name_of(place))
        start = plans.stored_form(first_lines, {"project": session.project})
    prefix, inner = split(place)
    keyed = (session.caller.actor, key) if key else ()

    def plan(tree: Tree) -> ChangeSet:
        draft = Draft(tree)
        if start and tree.read(inner) is None:
            draft.write(inner, start)
        return plans.plan_append(draft, inner, text, message, keyed)

    return session.write(plan, prefix, path=inner)


@in_one_view
def edit(
    session: Session,
    path: PagePath,
    text: str,
    *,
    if_version: str | None = None,
    confirm: bool = False,
    source: str | None = None,
    message: str = "",
) -> Written:
    lookup = Lookup(session, source)
    if mended := mend_held(lookup, path, text, if_version, message, confirm=confirm):
        return mended
    prefix, inner = split(lookup.existing(path))

    def plan(tree: Tree) -> ChangeSet:
        change = plans.plan_edit(tree, inner, text, message, if_version)
        return without_circles(session, prefix, tree, change)

    return session.write(plan, prefix, path=inner, confirmed=confirm)


@in_one_view
def mv(
    session: Session,
    path: PagePath,
    to: PagePath,
    *,
    if_version: str | None = None,
    source: str | None = None,
    message: str = "",
) -> Written:
    lookup = Lookup(session, source)
    _commit_attachments(session, session.path(path), lookup)
    moves = _moves(session, session.path(path), session.path(to), lookup)
    prefix = _one_repository(session, [*moves, *moves.values()])
    inner = {split(old)[1]: split(new)[1] for old, new in moves.items()}
    # Opened here first, so that an index that has to be built is not built under the lock.
    session.corpus()
    first = next(iter(inner.values()))

    def plan(tree: Tree) -> ChangeSet:
        for old in inner:
            plans.require_version(old, tree.read(old), if_version)
        return plan_move(tree, inner, message)

    return session.write(plan, prefix, path=first)


def _commit_attachments(session: Session, path: str, lookup: Lookup) -> None:
    """Reads show a page once it is saved, but any other file only once it is committed."""
    for place in lookup.folders(clean_path(path)):
        prefix, inner = split(place)
        is_saved = session.access.can_read(place) and os.path.lexists(session.base.root / place)
        if is_saved and inner and not is_page(inner):
            session.write(partial(plan_no_change, folder=inner), prefix, path=inner)


@in_one_view
def rm(
    session: Session,
    path: PagePath,
    *,
    recursive: bool = False,
    if_version: str | None = None,
    source: str | None = None,
    message: str = "",
) -> Written:
    lookup = Lookup(session, source)
    if deleted := mend_held(lookup, path, None, if_version, message):
        return deleted
    below = _files_below(session, session.path(path), lookup)[1] if recursive else []
    paths = below or [lookup.existing(path)]
    prefix = _one_repository(session, paths)
    inner = [split(each)[1] for each in paths]

    def plan(tree: Tree) -> ChangeSet:
        for each in inner:
            plans.require_version(each, plans.existing(tree, each), if_version)
        what = inner[0] if len(inner) == 1 else f"{len(inner)} files"
        return ChangeSet("rm", message or f"Delete {what}", dict.fromkeys(inner))

    return session.write(plan, prefix, path=inner[0])


def _place(lookup: Lookup, given: str, replace: bool, if_version: str | None) -> str:
    """The full path that a page is written to."""
    if if_version and (found := lookup.find(given)):
        return found
    if replace:
        return lookup.for_replacing(given)
    return lookup.for_new(given)


def _with_targets(session: Session, meta: Mapping[str, Any]) -> dict[str, Any]:
    """`supersedes` as full paths: a misspelt one would leave the old page standing, unseen."""
    keys = {str(key): value for key, value in meta.items()}
    if given := keys.get("supersedes"):
        listed = given if isinstance(given, list | tuple | set) else [given]
        targets = (each if isinstance(each, os.PathLike) else str(each) for each in listed)
        paths = list(map(Lookup(session).existing, targets))
        keys["supersedes"] = paths[0] if len(paths) == 1 else paths
    return keys


def _provenance(session: Session, path: str, data: bytes) -> dict[str, str]:
    page = parse_page(path, data)
    agent = session.caller.agent
    if page.error:
        return {}
    keys = {"agent": agent, "trust": "agent"} if agent else {}
    return {k: v for k, v in (keys | {"origin": "memoized"}).items() if not page.value(k)}


def _moves(session: Session, path: str, to: str, lookup: Lookup) -> dict[str, str]:
    old = None if path.endswith("/") else lookup.find(path)
    folder = ""
    below: list[str] = []
    if not old:
        folder, below = _files_below(session, path, lookup)
    if not old and not below:
        raise lookup.missing(path.rstrip("/"))
    if old and (to.endswith("/") or not clean_path(to)):
        to = join(clean_path(to), name_of(old))
    # A page that was found in the caller's own source stays there, unless told otherwise.
    is_own = is_under(old or folder, session.access.default_folder)
    target = clean_path(to)
    if is_own or lookup.source:
        target = lookup.place(target)
    if old:
        return {old: page_path(target) if is_page(old) else target}
    return {each: join(target, each[len(folder) + 1 :]) for each in below}


def _files_below(session: Session, path: str, lookup: Lookup) -> tuple[str, list[str]]:
    given = clean_path(path)
    for folder in lookup.folders(given):
        prefix, inner = split(folder)
        found = session.tree(prefix).paths(inner) if inner else []
        files = [join(prefix, each) for each in found if each != inner]
        if files := list(filter(session.access.can_read, files)):
            return folder, files
    return given, []


def _one_repository(session: Session, paths: Iterable[str]) -> str:
    paths = list(paths)
    for path in paths:
        session.access.require_writable(path)
    prefixes = {split(path)[0] for path in paths}
    if len(prefixes) == 1 and all(split(path)[1] for path in paths):
        return prefixes.pop()
    if not paths:
        raise GitmemError(Code.INVALID_ARGUMENT, "no page was given", "give at least one")
    raise GitmemError(
        Code.FORBIDDEN,
        "one write cannot cross between a private source and any other",
        "write to each source on its own",
    )
