"""The dashboard's files. They hold no data and need no token: the script asks the API."""

from __future__ import annotations

import hashlib
from pathlib import Path

from fastapi import APIRouter, Request, Response

from gitmem.server.replies import as_json
from gitmem.server.state import Server

_STATIC = Path(__file__).parent / "static"
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_LOCKED = "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'self'"
POLICY = (
    f"{_LOCKED}; script-src 'self'; connect-src 'self'; img-src 'self' blob: data:; "
    "frame-src 'self'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types sanitised"
)
# A remote image that was asked for is shown in a frame, so that the policy above need allow none.
_FRAME_POLICY = f"{_LOCKED}; img-src https: http:; frame-ancestors 'self'"

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
def shell(request: Request) -> Response:
    return _served(request, _STATIC / "index.html", POLICY)


@router.get("/static/access.json")
def access(server: Server) -> Response:
    """So that the sign-in page need not be refused to learn whether to ask."""
    return as_json({"needs_token": not server.auth.is_open}, headers={"Cache-Control": "no-store"})


@router.api_route("/static/{name:path}", methods=["GET", "HEAD"])
def static_file(request: Request, name: str) -> Response:
    if name not in _NAMES:
        return Response("There is no such file.", 404, media_type="text/plain")
    return _served(request, _STATIC / name, _FRAME_POLICY if name == "frame.html" else POLICY)


def _served(request: Request, file: Path, policy: str) -> Response:
    data = file.read_bytes()
    headers = {
        "Cache-Control": "no-cache",
        "Content-Security-Policy": policy,
        "ETag": f'"{hashlib.sha256(data).hexdigest()[:20]}"',
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(data, headers=headers, media_type=_TYPES[file.suffix])


_NAMES = frozenset(
    file.relative_to(_STATIC).as_posix() for file in _STATIC.rglob("*") if file.suffix in _TYPES
)
