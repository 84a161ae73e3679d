"""From a request's headers to the caller that it acts as."""

from __future__ import annotations

import base64
import hashlib
import hmac

from starlette.datastructures import Headers

from gitmem.config.server import ServerSettings
from gitmem.errors import Code, GitmemError
from gitmem.features.tokens import ANY_USER, Token, digest
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase

SIGNATURE = "x-hub-signature-256"

_SIGNED_IN = Token("sign-in", "operator", "operator", [], "")
_UNCHECKED = Token("no-auth", "operator", "operator", [ANY_USER], "")


class Auth:
    """`sign_in` is an operator's secret for this run only. With `is_open`, no token is needed."""

    def __init__(self, kb: KnowledgeBase, sign_in: str | None, *, is_open: bool) -> None:
        self._kb = kb
        self._sign_in = sign_in and digest(sign_in)
        self.is_open = is_open

    def caller(self, headers: Headers, *, takes_basic: bool) -> KnowledgeBase:
        token = self._token(_secret(headers.get("authorization", ""), takes_basic))
        user, thread = (_text(headers, f"x-gitmem-{name}") for name in ("user", "thread"))
        if user and not token.may_act_for(user):
            raise GitmemError(
                Code.FORBIDDEN,
                "this token may not act for that user",
                "make one that may: `gitmem token create NAME --role agent --user USER`",
            )
        kb = self._kb.acting_as(token.actor, user=user, thread=thread)
        if token not in (_SIGNED_IN, _UNCHECKED):
            kb = Internal(kb).from_elsewhere(token.person, may_clone=token.git)
        return Internal(kb).through(_text(headers, "x-gitmem-client"))

    def require_signed(self, signature: str, body: bytes) -> None:
        secret = Internal(self._kb).settings.of(ServerSettings).webhook_secret
        expected = hmac.new(secret.encode(errors="replace"), body, hashlib.sha256).hexdigest()
        given = signature.strip().lower().encode()
        if not secret or not hmac.compare_digest(given, f"sha256={expected}".encode()):
            hint = "give the git host the same secret as the setting server.webhook_secret"
            raise GitmemError(Code.UNAUTHORIZED, "the webhook's signature does not match", hint)

    def _token(self, secret: str) -> Token:
        if secret and digest(secret) == self._sign_in:
            return _SIGNED_IN
        # A real token keeps its role on an open server too, so that an agent stays an agent.
        if token := (Internal(self._kb).find_token(secret) if secret else None):
            return token
        if self.is_open:
            return _UNCHECKED
        raise GitmemError(
            Code.UNAUTHORIZED,
            "the token is unknown or revoked" if secret else "this needs a token",
            "send `Authorization: Bearer TOKEN`; `gitmem token create` makes one",
        )


def _secret(authorization: str, takes_basic: bool) -> str:
    scheme, _, value = authorization.strip().partition(" ")
    if scheme.lower() == "basic" and takes_basic:
        try:
            name, _, password = base64.b64decode(value).decode().partition(":")
        except ValueError:
            return ""
        return password or name
    return value.strip() if scheme.lower() == "bearer" else ""


def _text(headers: Headers, name: str) -> str | None:
    """Headers are read as Latin-1, and most clients send UTF-8."""
    value = headers.get(name, "")
    try:
        return value.encode("latin-1").decode() or None
    except UnicodeError:
        return value
