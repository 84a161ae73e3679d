"""Listing sources, declaring named ones, and mounting wikis."""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gitmem import system
from gitmem.core.arguments import Names, PagePath, names
from gitmem.core.base import Base
from gitmem.core.callers import Role, checked_name
from gitmem.core.session import Feature
from gitmem.core.source_map import AGENT, MOUNT, PUBLIC, SHARED, USER, Declared, standard_folder
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features import mounts
from gitmem.features.settings import set_on_machine, set_shared
from gitmem.features.sync import RemoteInfo, set_remote
from gitmem.git.remote.addresses import shown_url
from gitmem.model import layout
from gitmem.model.dates import iso
from gitmem.model.page import Page
from gitmem.model.paths import clean_path, fold, join
from gitmem.model.text import one_line
from gitmem.sync.upstream import absolute_url

if TYPE_CHECKING:
    from gitmem.recall.corpus import Corpus

_RESERVED_FOLDERS = (layout.AGENTS, layout.PUBLIC, layout.PROPOSALS, layout.SIGNALS)
_READMES = ("README.md", "readme.md", "Readme.md", "index.md")
_DESCRIPTION_CHARS = 300


@dataclass(frozen=True)
class Source:
    name: str
    label: str
    kind: str
    """`shared`, `public`, `named`, `agent`, `private` or `mount`."""
    folder: str
    description: str
    tags: list[str]
    owner: str
    approval: bool
    """Whether an agent's write there waits for the owner."""
    pages: int
    updated: str | None
    """When its repository last changed."""
    synced_at: str | None
    url: str | None
    accepted: bool
    """False for a mount that arrived by sync, until this machine's operator accepts it."""


@dataclass(frozen=True)
class SourceList:
    sources: list[Source]


class Sources(Feature):
    @os_errors()
    def ls(self) -> SourceList:
        """The sources that this caller may read."""
        session = self._session
        access = session.access
        corpus = session.corpus()
        own = access.source_of(join(access.default_folder, "page.md"))
        declared = [source.name for source in access.source_map.declared]
        every = dict.fromkeys([SHARED, own, *sorted({*corpus.source_counts(), *declared})])
        if session.caller.role is Role.GUEST:
            every = {PUBLIC: None}
        folders = {name: access.source_map.folder_of(name) for name in every if _is_usable(name)}
        readable = (name for name in folders if access.can_read(join(folders[name], "page.md")))
        return SourceList([self._described(name, folders[name], corpus) for name in readable])

    @os_errors()
    def add(
        self,
        name: str,
        *,
        path: PagePath | None = None,
        owner: str | None = None,
        approval: bool | None = None,
        description: str | None = None,
        tags: Names = None,
    ) -> Source:
        """Declare a named source, or change one. Its folder is by default its name."""
        self._session.require_operator("declare a source")
        if checked_name(name, "the source's name").startswith((AGENT, USER, MOUNT)):
            hint = "such a source is made by the first write to it, or by `gitmem source mount`"
            raise GitmemError(Code.INVALID_ARGUMENT, f"{name} cannot be declared", hint)
        known = self._session.base.source_map().get(name)
        keys: dict[str, Any] = {}
        if standard_folder(name) is None:
            folder = self._session.path(path or known.folder or name)
            keys["path"] = self._free_folder(name, clean_path(folder))
        owner = checked_name(owner.removeprefix("human:"), "the owner") if owner else known.owner
        if owner:
            keys["owner"] = owner
        keys["approval"] = known.approval if approval is None else approval
        keys |= _described_by(description or known.description, names(tags) or [*known.tags])
        set_shared(self._session, ["sources", name], keys, f"Declare the source {name}")
        return self._one(name)

    @os_errors()
    def mount(
        self,
        label: str,
        url: str | os.PathLike[str] | None = None,
        *,
        ref: str | None = None,
        description: str = "",
        tags: Names = None,
    ) -> Source:
        """Mount a git URL or a folder, read-only. With no URL, accept one that arrived by sync."""
        session = self._session
        name = MOUNT + label.removeprefix(MOUNT)
        session.require_operator("mount a wiki")
        folder = standard_folder(name) or ""
        known = session.base.source_map().get(name)
        if not folder or (url is None and not known.url):
            message = f"there is no mount {label[:80]!r} to accept"
            raise GitmemError(Code.NOT_FOUND, message, "give its URL or folder too")
        mount = known
        if url is not None:
            mount = Declared(name, folder, url=mounts.shareable(url), ref=ref or "")
        try:
            mounts.refresh(session.base, mount)
        except GitmemError:
            if not known.url:
                self._remove_folder(folder)
            raise
        set_on_machine(session, ["mounts", name], mounts.fingerprint(mount))
        if url is not None:
            keys = {"url": mount.url}
            if ref:
                keys["ref"] = ref
            keys |= _described_by(description or known.description, names(tags) or [*known.tags])
            set_shared(session, ["sources", name], keys, f"Mount {name}")
        return self._one(name)

    @os_errors()
    def rm(self, name: str) -> SourceList:
        """Forget a named source, whose pages become shared ones; or take a mount away."""
        self._session.require_operator("remove a source")
        declared = {source.name: source for source in self._session.base.source_map().declared}
        source = declared.get(name) or declared.get(MOUNT + name)
        if source is None:
            message = f"no source {name[:80]!r} is declared"
            raise GitmemError(Code.NOT_FOUND, message, "`gitmem source ls` lists them")
        set_shared(self._session, ["sources", source.name], None, f"Remove {source.name}")
        if source.name.startswith(MOUNT):
            set_on_machine(self._session, ["mounts", source.name], None)
            self._remove_folder(source.folder)
        return self.ls()

    @os_errors()
    def remote(
        self, name: str, url: str | os.PathLike[str] | None = None, *, unset: bool = False
    ) -> RemoteInfo:
        """Read or set a private source's own remote. It stays on this machine."""
        session = self._session
        base = self._session.base
        caller = session.caller
        folder = standard_folder(name) or ""
        if not name.startswith(USER) or not folder:
            hint = "name a private source, such as user-ann; `gitmem remote` sets the shared one"
            raise GitmemError(Code.INVALID_ARGUMENT, f"{name[:80]} has no remote of its own", hint)
        if caller.is_agent or folder != caller.private:
            session.require_operator("set another's remote")
        if url is not None and _same_remote(absolute_url(os.fspath(url)), base):
            message = "that is the shared remote, which everyone who clones can read"
            raise GitmemError(Code.FORBIDDEN, message, "give the source a repository of its own")
        store = base.store(folder) if url is None else base.make_store(folder)
        return set_remote(store, url, unset=unset) if store else RemoteInfo(None, None)

    def _one(self, name: str) -> Source:
        folder = self._session.base.source_map().folder_of(name)
        return self._described(name, folder, self._session.corpus())

    def _described(self, name: str, folder: str, corpus: Corpus) -> Source:
        base = self._session.base
        declared = self._session.base.source_map().get(name)
        prefixes = {AGENT: "agent", USER: "private", MOUNT: "mount"}
        prefix = next((start for start in prefixes if name.startswith(start)), "")
        kind = prefixes.get(prefix, "named")
        label = name.removeprefix(prefix)
        store = base.store(folder if layout.is_nested_source(folder) else "")
        head = store.head() if store else None
        readme = _readme(corpus, folder)
        description = declared.description
        tags = [*declared.tags]
        if readme:
            description = description or _lead(readme)
            tags = tags or readme.values("tags")
        usual_owner = label if prefix in (AGENT, USER) else "operators"
        return Source(
            name=name,
            label=label,
            kind=name if name in (SHARED, PUBLIC) else kind,
            folder=folder,
            description=description,
            tags=tags,
            owner=declared.owner or usual_owner,
            approval=declared.approval and not prefix,
            pages=corpus.source_counts().get(name, 0),
            updated=iso(store.repository.commit(head).time) if store and head else None,
            synced_at=store.syncer.upstream.report().synced_at if store else None,
            url=shown_url(declared.url) if declared.url else None,
            accepted=prefix != MOUNT or mounts.is_accepted(base, declared),
        )

    def _free_folder(self, name: str, folder: str) -> str:
        others = (s.folder for s in self._session.base.source_map().declared if s.name != name)
        is_reserved = fold(folder).partition("/")[0] in _RESERVED_FOLDERS
        if not folder or is_reserved or layout.is_nested_source(folder) or folder in others:
            message = f"the folder {folder or '.'} already belongs to a source"
            raise GitmemError(Code.INVALID_ARGUMENT, message, "give another with --path")
        return folder

    def _remove_folder(self, folder: str) -> None:
        if store := self._session.base.store(folder):
            store.close_for_removal()
            system.remove_folder(store.working_copy.root)


def _same_remote(url: str, base: Base) -> bool:
    def bare(address: str) -> str:
        return shown_url(address).removeprefix("file://").rstrip("/").removesuffix(".git")

    upstream = base.shared.syncer.upstream
    shared = [upstream.url, *upstream.push_urls()] if upstream.url else []
    return bare(url) in (*map(bare, shared), str(base.root))


def _described_by(description: str, tags: list[str]) -> dict[str, Any]:
    return {key: value for key, value in (("description", description), ("tags", tags)) if value}


def _is_usable(name: str) -> bool:
    """Anyone may make a folder under `agents/`, with any name."""
    with contextlib.suppress(GitmemError):
        standard_folder(name)
        return True
    return False


def _readme(corpus: Corpus, folder: str) -> Page | None:
    """The README at the root describes the whole base, and so is no source's."""
    if not folder:
        return None
    pages = (corpus.page(join(folder, name)) for name in _READMES)
    return next(filter(None, pages), None)


def _lead(readme: Page) -> str:
    paragraphs = map(str.strip, re.sub(r"(?m)^#.*", "", readme.body[:5000]).split("\n\n"))
    lead = next((text for text in paragraphs if text[:1].isalnum()), readme.title)
    return one_line(readme.summary or lead)[:_DESCRIPTION_CHARS]
