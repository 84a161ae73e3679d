"""Retracting, pinning, and bringing back what was."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from gitmem.core.arguments import PagePath, When
from gitmem.core.lookup import Lookup
from gitmem.core.session import Feature, Written
from gitmem.core.source_map import split
from gitmem.core.store import Store
from gitmem.errors import Code, GitmemError
from gitmem.features.history import Past
from gitmem.features.pages.plans import plan_keys
from gitmem.model import fields, frontmatter, layout
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import try_end
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import clean_path, is_page, is_under, join

_PINNED_CONFIDENCE = 0.9


class Lifecycle(Feature):
    def retract(self, path: PagePath, *, source: str | None = None, message: str = "") -> Written:
        """Mark a page as wrong. It leaves search, and any page that it superseded returns."""
        page = self._page(path, source)
        return self._set(page.path, "retract", {"status": "retracted"}, message)

    def pin(self, path: PagePath, *, source: str | None = None, message: str = "") -> Written:
        """Vouch for a page: human trust, top importance, active, and exempt from the sweep."""
        if self._session.caller.is_agent:
            raise GitmemError(Code.FORBIDDEN, "only a person may pin a page", "ask an operator")
        page = self._page(path, source)
        confidence = max(page.fraction("confidence") or 0, _PINNED_CONFIDENCE)
        keys = {"trust": "human", "importance": 1, "confidence": confidence}
        return self._set(page.path, "pin", keys | self._revival(page), message)

    def restore(self, path: PagePath, *, source: str | None = None, message: str = "") -> Written:
        """Undo a retraction, an expiry or a deletion, also of a whole folder."""
        past, path = Past(self._session), self._session.path(path).removesuffix("/")
        try:
            path = past.locate(path, source)
        except GitmemError as error:
            lookup, is_absent = Lookup(self._session, source), error.code is Code.NOT_FOUND
            if is_absent and (done := restore_folder(lookup, path, message)):
                return done
            raise
        if Lookup(self._session).read(path) is None:
            last = next((version for version in past.of(path) if version.version), None)
            if last is None or last.version is None:
                raise Lookup(self._session).missing(path)
            return self._put(path, "restore", past.data(path, last.version), message)
        page = self._page(path, None)
        keys = self._revival(page)
        if is_under(split(path)[1], layout.SWEPT):
            return self._unsweep(page, keys, message)
        card = self._session.corpus(only=[path]).card(path)
        if card and card.superseded_by and not keys:
            raise GitmemError(
                Code.INVALID_ARGUMENT,
                f"{path} is superseded by {card.superseded_by}; nothing was changed",
                f"`gitmem retract {shlex.quote(card.superseded_by)}` brings it back",
            )
        return self._set(path, "restore", keys, message)

    def revert(
        self, path: PagePath, when: When, *, source: str | None = None, message: str = ""
    ) -> Written:
        """Bring back the bytes that a page had at a commit or a time, as a new commit."""
        past = Past(self._session)
        path = past.locate(path, source)
        then = past.side(path, when)
        if then.version is None:
            hint = f"`gitmem history {shlex.quote(path)}` lists its versions"
            raise GitmemError(Code.NOT_FOUND, f"{path} did not exist at that time", hint)
        message = message or f"Revert {split(path)[1]} to {(then.commit or '')[:8]}"
        return self._put(path, "revert", past.data(path, then.version), message)

    def _page(self, given: PagePath, source: str | None) -> Page:
        lookup = Lookup(self._session, source)
        path = lookup.existing(given)
        if not is_page(path):
            raise lookup.missing(given)
        return parse_page(path, lookup.read(path) or b"")

    def _revival(self, page: Page) -> dict[str, Any]:
        """The keys to remove for the page to be active."""
        end = try_end(page.value("valid_to"))
        keys = ["status"] if page.value("status") in fields.STATUSES[1:] else []
        return dict.fromkeys(keys + (["valid_to"] if end and end < self._session.now() else []))

    def _unsweep(self, page: Page, keys: Mapping[str, Any], message: str) -> Written:
        prefix, old = split(page.path)
        new = join(layout.KNOWLEDGE, old[len(layout.SWEPT) + 1 :])

        def plan(tree: Tree) -> ChangeSet:
            if tree.read(new) is not None:
                hint = "move the page out with `gitmem mv`"
                raise GitmemError(Code.ALREADY_EXISTS, f"{new} already exists", hint)
            files = {old: None, new: frontmatter.update(tree.read(old) or b"", keys)}
            return ChangeSet("restore", message or f"Restore {new}", files, {old: new})

        return self._session.write(plan, prefix, path=new)

    def _set(self, path: str, action: str, keys: Mapping[str, Any], message: str) -> Written:
        prefix, inner = split(path)
        return self._session.write(
            lambda tree: plan_keys(tree, inner, action, keys, message), prefix, path=inner
        )

    def _put(self, path: str, action: str, data: bytes, message: str) -> Written:
        prefix, inner = split(path)
        change = ChangeSet(action, message or f"{action.capitalize()} {inner}", {inner: data})
        return self._session.write(lambda tree: change, prefix, path=inner)


def restore_folder(lookup: Lookup, given: str, message: str) -> Written | None:
    """Put back the folder's files as they last stood. `None` if it is no folder that has gone."""
    session, name = lookup.session, clean_path(given)
    for folder in dict.fromkeys([lookup.place(name), *([] if lookup.source else [name])]):
        prefix, inner = split(folder)
        store = next((each for each in session.stores() if each.prefix == prefix), None)
        blobs = _last_files(lookup, store, inner) if store and inner else {}
        if store and blobs and not any(map(store.working_copy.folder.status, blobs)):
            return _put_back(lookup, store, inner, blobs, message)
    return None


def _put_back(
    lookup: Lookup, store: Store, folder: str, blobs: dict[str, str], message: str
) -> Written:
    def plan(tree: Tree) -> ChangeSet:
        gone = [path for path in blobs if tree.read(path) is None]
        if not gone:
            hint = "if `gitmem status` shows a mass deletion, `gitmem hold restore` undoes it"
            raise GitmemError(Code.HELD, f"the deletion of {folder}/ is not committed", hint)
        files = {path: store.repository.blob(blobs[path]) for path in gone}
        return ChangeSet("restore", message or f"Restore {folder}/", files)

    return lookup.session.write(plan, store.prefix, path=min(blobs))


def _last_files(lookup: Lookup, store: Store, folder: str) -> dict[str, str]:
    """The blob of each readable file, in the newest commit that has any in the folder."""
    can_read = lookup.session.access.can_read
    for commit in _commits_that_may_hold(store, folder):
        if blobs := {
            path: entry.blob
            for path, entry in store.repository.files(commit, folder).items()
            if path != folder and entry.is_file and can_read(store.full(path))
        }:
            return blobs
    return {}


def _commits_that_may_hold(store: Store, folder: str) -> Iterator[str | None]:
    # The head comes first, as a deletion on disk may not be committed yet.
    yield (head := store.head())
    for revision in store.working_copy.history.revisions(head, None):
        if any(is_under(path, folder) for path in revision.paths):
            yield from store.repository.commit(revision.commit).parents
