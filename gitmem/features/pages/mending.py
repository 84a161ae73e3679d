"""Mending or deleting a file that is held for what it contains, such as a secret."""

from __future__ import annotations

from gitmem.core.arguments import PagePath
from gitmem.core.guard import require_clean_names
from gitmem.core.lookup import Lookup
from gitmem.core.session import Session, Written
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.model import layout
from gitmem.model.changes import ChangeSet
from gitmem.model.paths import fold
from gitmem.model.text import decode, to_utf8, unix_lines


def mend_held(
    lookup: Lookup,
    given: PagePath,
    text: str | None,
    if_version: str | None,
    message: str,
    *,
    confirm: bool = False,
) -> Written | None:
    """Save `text` over a held file, or with `None` delete it. `None` if the file is not held.

    Its text is in no commit, and is lost for good. So this needs the version that is on disk, which
    only an operator is shown.
    """
    session = lookup.session
    if not if_version or not session.caller.is_operator:
        return None
    for path in lookup.spellings(given):
        prefix, inner = split(path)
        store = session.base.store(prefix)
        held = store.replica.edit_finder.refused(inner) if store and not store.is_mount else None
        if held is None:
            continue
        data = None
        if text is not None:
            to_utf8(text)
            data = decode(held).encode(unix_lines(text.removeprefix("\ufeff")))
        if fold(inner) in (layout.JOURNAL, layout.CONFIG) and not (confirm and data):
            why = f"{path} is held, and is not replaced without a confirmation; nothing was written"
            raise GitmemError(Code.HELD, why, "mend the file on disk")
        return _save(session, path, data, if_version, message)
    return None


def _save(
    session: Session, path: str, data: bytes | None, if_version: str, message: str
) -> Written:
    from gitmem.core.trouble import write_notices
    from gitmem.features.pages.plans import require_version

    prefix, inner = split(path)
    store = session.base.make_store(prefix)

    def plan(held: bytes | None) -> ChangeSet:
        session.base.reread_settings()
        session.require_operator("mend a held file")
        require_version(path, held, if_version)
        if data is None:
            change = ChangeSet("rm", message or f"Delete {inner}", {inner: None})
        else:
            change = ChangeSet("edit", message or f"Edit {inner}", {inner: data})
        require_clean_names(change, session.settings)
        return change

    outcome = store.replica.save_over_held(inner, plan, session.writer)
    session.base.changed(store)
    entry = store.repository.entry(outcome.head, inner)
    return Written(
        path=path,
        source=session.access.source_of(path),
        version=entry and entry.blob,
        commit=outcome.head,
        changed=True,
        paths=[store.full(change.path) for change in outcome.changes],
        notices=write_notices(store),
    )
