"""Writing, moving and deleting pages."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gitmem.core.arguments import Names, PagePath, names
from gitmem.core.lookup import Lookup
from gitmem.core.session import Feature, Written
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.pages import plans
from gitmem.model import fields, layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.page import parse_page
from gitmem.model.paths import clean_path, is_page, is_under, join, name_of, page_path


@dataclass(frozen=True)
class NewPage:
    """One page for `memoize_all`. `meta` holds frontmatter keys to set in its text."""

    path: PagePath | None
    text: str | bytes
    meta: Mapping[str, Any] = field(default_factory=dict)


class Writing(Feature):
    def memoize(
        self,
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
        """Write a page. It overwrites only with `replace` or `if_version`.

        With no metadata, a person's text is stored byte for byte. An agent's gains `agent`, `trust`
        and `origin`, unless `provenance` is off; its trust is capped either way.
        """
        listed = fields.as_list("tags", names(tags))
        options = {"title": title, "tags": listed, "supersedes": supersedes}
        keys = {key: value for key, value in options.items() if value} | dict(meta or {})
        return self.memoize_all(
            [NewPage(path, text, keys)],
            source=source,
            replace=replace,
            if_version=if_version,
            message=message,
            provenance=provenance,
        )

    def memoize_all(
        self,
        pages: Sequence[NewPage],
        *,
        source: str | None = None,
        replace: bool = False,
        if_version: str | None = None,
        message: str = "",
        provenance: bool = True,
    ) -> Written:
        """Write several pages of one repository in one commit, or none of them."""
        self._session.refuse_guest("write")
        lookup, files = Lookup(self._session, source), {}
        for page in pages:
            keys = self._with_targets(page.meta)
            data = plans.stored_form(page.text, keys)
            given = self._session.path(page.path) if page.path else plans.name_for(data)
            place = lookup.for_replacing if replace else lookup.for_new
            path = (if_version and lookup.find(given)) or place(given)
            if provenance and (keys or self._session.caller.is_agent):
                data = plans.stored_form(data, self._provenance(path, data))
            if path in files or path in fields.as_list("supersedes", keys.get("supersedes")):
                hint = "name each page once; `replace` supersedes a page's own former version"
                raise GitmemError(Code.INVALID_ARGUMENT, f"{path} is given twice", hint)
            files[path] = data
        prefix = self._one_repository(files)
        inner = {split(path)[1]: data for path, data in files.items()}
        return self._session.write(
            lambda tree: plans.plan_memoize(
                tree, inner, message, replace=replace, if_version=if_version
            ),
            prefix,
            path=next(iter(inner)),
        )

    def append(
        self,
        path: PagePath,
        text: str,
        *,
        key: str = "",
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Add text to the end of a page. A daily note, or the journal, is made if need be.

        Appending again with the same `key` changes nothing, so that a retry is harmless.
        """
        lookup = Lookup(self._session, source)
        place = lookup.for_new(self._session.path(path))
        prefix, inner = split(
            place if plans.first_lines(split(place)[1]) else lookup.existing(path)
        )
        keyed = (self._session.caller.actor, key) if key else ()
        return self._session.write(
            lambda tree: plans.plan_append(tree, inner, text, message, keyed), prefix, path=inner
        )

    def edit(
        self,
        path: PagePath,
        text: str,
        *,
        if_version: str | None = None,
        confirm: bool = False,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Replace the text of a page that exists. An operator needs `confirm` for the journal."""
        prefix, inner = split(Lookup(self._session, source).existing(path))
        return self._session.write(
            lambda tree: plans.plan_edit(tree, inner, text, message, if_version),
            prefix,
            path=inner,
            confirmed=confirm,
        )

    def mv(
        self, path: PagePath, to: PagePath, *, source: str | None = None, message: str = ""
    ) -> Written:
        """Move a page or a folder, and update the links to it in the same commit."""
        from gitmem.features.pages.moving import plan_move

        session = self._session
        moves = self._moves(session.path(path), session.path(to), Lookup(session, source))
        prefix = self._one_repository([*moves, *moves.values()])
        corpus, access = session.corpus(), session.access
        linking = [
            split(other)[1]
            for other in sorted({other for old in moves for other in corpus.backlinks(old)})
            if split(other)[0] == prefix and split(other)[1] != layout.JOURNAL
            if access.writes_directly(other, is_new=False, is_deletion=False)
        ]
        inner = {split(old)[1]: split(new)[1] for old, new in moves.items()}
        return session.write(
            lambda tree: plan_move(tree, inner, linking, corpus.find, prefix, message),
            prefix,
            path=next(iter(inner.values())),
        )

    def rm(
        self,
        path: PagePath,
        *,
        recursive: bool = False,
        if_version: str | None = None,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Delete a page, or with `recursive` a folder. `restore` brings a page back."""
        lookup = Lookup(self._session, source)
        below = self._files_below(self._session.path(path), lookup)[1] if recursive else []
        paths = below or [lookup.existing(path)]
        prefix, inner = self._one_repository(paths), [split(each)[1] for each in paths]

        def plan(tree: Tree) -> ChangeSet:
            for each in inner:
                plans.require_version(each, plans.existing(tree, each), if_version)
            what = inner[0] if len(inner) == 1 else f"{len(inner)} files"
            return ChangeSet("rm", message or f"Delete {what}", dict.fromkeys(inner))

        return self._session.write(plan, prefix, path=inner[0])

    def _with_targets(self, meta: Mapping[str, Any]) -> dict[str, Any]:
        """`supersedes` as full paths: a misspelt one would leave the old page standing, unseen."""
        keys = {str(key): value for key, value in meta.items()}
        if given := keys.get("supersedes"):
            listed = given if isinstance(given, list | tuple | set) else [given]
            targets = (each if isinstance(each, os.PathLike) else str(each) for each in listed)
            paths = list(map(Lookup(self._session).existing, targets))
            keys["supersedes"] = paths[0] if len(paths) == 1 else paths
        return keys

    def _provenance(self, path: str, data: bytes) -> dict[str, str]:
        page, agent = parse_page(path, data), self._session.caller.agent
        if page.error:
            return {}
        keys = {"agent": agent, "trust": "agent"} if agent else {}
        return {k: v for k, v in (keys | {"origin": "memoized"}).items() if not page.value(k)}

    def _moves(self, path: str, to: str, lookup: Lookup) -> dict[str, str]:
        old = None if path.endswith("/") else lookup.find(path)
        folder, below = ("", []) if old else self._files_below(path, lookup)
        if not old and not below:
            raise lookup.missing(path.rstrip("/"))
        if old and (to.endswith("/") or not clean_path(to)):
            to = join(clean_path(to), name_of(old))
        # A page that was found in the caller's own source stays there, unless told otherwise.
        is_own = is_under(old or folder, self._session.access.default_folder)
        target = lookup.place(clean_path(to)) if is_own or lookup.source else clean_path(to)
        if old:
            return {old: page_path(target) if is_page(old) else target}
        return {each: join(target, each[len(folder) + 1 :]) for each in below}

    def _files_below(self, path: str, lookup: Lookup) -> tuple[str, list[str]]:
        session, given = self._session, clean_path(path)
        for folder in dict.fromkeys([lookup.place(given), *([] if lookup.source else [given])]):
            prefix, inner = split(folder)
            found = session.tree(prefix).paths(inner) if inner else []
            files = [join(prefix, each) for each in found if each != inner]
            if files := list(filter(session.access.can_read, files)):
                return folder, files
        return given, []

    def _one_repository(self, paths: Iterable[str]) -> str:
        paths = list(paths)
        for path in paths:
            self._session.access.require_writable(path)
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
