"""Errors under the names that Aitne's prompts and dashboard know them by."""

from __future__ import annotations

import functools
from typing import Any, cast

from starlette.responses import Response

from gitmem.errors import Code, GitmemError
from gitmem.features.compatible.stamps import StaleError
from gitmem.features.sections import UnknownSectionError
from gitmem.knowledge_base import KnowledgeBase
from gitmem.server.compatible.aitne_locks import LockedError, NotHeldError
from gitmem.server.compatible.original import wants_original
from gitmem.server.replies import as_error
from gitmem.server.routing import Handler

_NAMES = {Code.INVALID_FRONTMATTER: "validation_error", Code.APPEND_ONLY: "append_only"}


def with_aitne_errors(handler: Handler) -> Handler:
    """`error` is a name where clients branch on one, and the sentence is in `message`."""

    @functools.wraps(handler)
    def answer(kb: KnowledgeBase, **values: Any) -> Any:
        try:
            return handler(kb, **values)
        except GitmemError as error:
            return _reply(kb, error)

    return cast(Handler, answer)


def _reply(kb: KnowledgeBase, error: GitmemError) -> Response:
    fields = _matched(error)
    if not fields and wants_original(kb):
        fields = {"error": _NAMES.get(error.code, error.code.value)}
    return as_error(error, **fields, ok=False, message=error.message)


def _matched(error: GitmemError) -> dict[str, Any]:
    if isinstance(error, UnknownSectionError):
        return {"error": "section_not_found", "availableSections": error.available}
    if isinstance(error, StaleError):
        text = error.current and error.current.text
        time = error.current and error.current.modified
        return {
            "error": "conflict",
            "currentContent": text,
            "currentMtime": time,
            "lastModified": time,
        }
    if isinstance(error, NotHeldError):
        return {"error": "lock_not_held"}
    if not isinstance(error, LockedError):
        return {}
    if error.name == "roadmap":
        return {"error": "roadmap_write_lock_held"}
    return {"error": "morning_routine_lock_held" if error.is_write else "lock_held"}
