"""Results and errors as HTTP replies."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from starlette.responses import Response

from gitmem.core.session import Written
from gitmem.errors import Code, GitmemError
from gitmem.plain import plain


@dataclass(frozen=True)
class Error:
    """What happened, and what to do next."""

    error: str
    code: str
    hint: str
    retryable: bool


@dataclass(frozen=True, kw_only=True)
class NotYetStored(Written):
    """The write became a proposal, which waits for an owner."""

    ok: bool = False
    stored: bool = False
    message: str


class ProposedError(Exception):
    """Ends a route whose usual reply would claim that a write was stored."""

    def __init__(self, written: Written) -> None:
        super().__init__(written.proposal)
        message = f"not yet stored: {written.path} awaits its owner's approval"
        self.reply = NotYetStored(**asdict(written), message=message)


def stored(written: Written) -> Written:
    if written.proposal:
        raise ProposedError(written)
    return written


def as_json(result: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    text = json.dumps(plain(result), ensure_ascii=False, separators=(",", ":"))
    # A file name that is not UTF-8 holds lone surrogates, which come out as JSON's own escapes.
    return Response(text.encode(errors="backslashreplace"), status, headers, "application/json")


def as_text(text: str) -> Response:
    return Response(text.encode(errors="replace"), media_type="text/plain")


def as_error(error: GitmemError, /, **more: Any) -> Response:
    body = Error(error.message, error.code.value, error.hint, error.retryable)
    headers = {"Retry-After": "1"} if error.retryable else {}
    if error.code is Code.UNAUTHORIZED:
        headers["WWW-Authenticate"] = 'Bearer realm="gitmem"'
    return as_json({**asdict(body), **more}, error.code.status, headers)
