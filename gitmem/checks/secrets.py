"""Finding keys, tokens and passwords, without ever handing the match on."""

from __future__ import annotations

import codecs
import hashlib
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gitmem.checks.randomness import is_placeholder, looks_random
from gitmem.model.text import decode

FINGERPRINT = re.compile(r"[0-9a-f]{16}")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_KEY_MATERIAL = re.compile(rb"[A-Za-z0-9+/]{20,}")


@dataclass(frozen=True)
class Secret:
    kind: str
    line: int
    fingerprint: str
    """Names the match in `secrets.allow`. The same in any file and any encoding."""


class _Match(NamedTuple):
    start: int
    end: int
    kind: str
    value: bytes


@dataclass(frozen=True)
class _Shape:
    """What one kind of secret looks like. The group `secret`, or else the whole, is the match.

    Every pattern starts with a literal, which `re` finds some thirty times faster than it tries
    a class or an alternation at each position. Every repetition is bounded or cannot restart.
    """

    kind: str
    pattern: bytes
    """Compiled on first use, which a command that only reads never comes to."""
    is_real: Callable[[bytes], bool]


def _is_filled_in(value: bytes) -> bool:
    return not is_placeholder(value)


def _is_random(value: bytes) -> bool:
    return not is_placeholder(value) and looks_random(value)


def _has_key_material(value: bytes) -> bool:
    return any(map(_is_random, _KEY_MATERIAL.findall(value)))


def _token(
    kind: str, prefix: str, rest: str, is_real: Callable[[bytes], bool] = _is_filled_in
) -> _Shape:
    # A token may follow an escaped line end or `%3D`, but is never the tail of a word.
    start = rf"{prefix}(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nt]{prefix})|(?<=%3D{prefix}))"
    return _Shape(kind, f"{start}{rest}".encode(), is_real)


def _after(kind: str, before: str, secret: str, after: str = "") -> _Shape:
    return _Shape(kind, f"{before}(?P<secret>{secret}){after}".encode(), _is_random)


_PEM = (
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:(?>[^-]|-(?!----)){0,16000}+-----END [A-Z0-9 ]{0,50}-----"
    # Cut short, it runs for as long as it is headers and base64.
    rb"|(?>[^A-Za-z0-9]{0,40}?(?:(?<=\\)[rn]|[A-Za-z0-9+/]{16,}+=*|[A-Z][\w-]{3,12}: .{0,80}))++)"
)
_ASSIGNED = r"""["'`* \t]{0,6}[=:]["'`* \t]{0,12}"""
_AWS_SECRET = r"[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/])"
_BEARER = r"[\w.~+/-]{19,4000}[\w+/-]=*"
_SHAPES = (
    _Shape("private key", _PEM, _has_key_material),
    _token("GitHub token", "gh", r"[pousr]_[A-Za-z0-9]{30,255}"),
    _token("GitHub token", "github_pat_", r"\w{40,255}"),
    _token("gitmem token", "gitmem_", r"[0-9a-f]{48}"),
    _token("GitLab token", "glpat-", r"[\w-]{20,255}", _is_random),
    _token("AWS access key", "AKIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _token("AWS access key", "ASIA", r"(?=[A-Z]{0,15}\d)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _after(
        "AWS secret key", r"_(?i:access_key)(?<=(?i:secret_access_key))" + _ASSIGNED, _AWS_SECRET
    ),
    _after("AWS secret key", "SecretAccessKey" + _ASSIGNED, _AWS_SECRET),
    _token("Slack token", "xox", r"[abceprs]-\d[A-Za-z0-9-]{15,255}"),
    _token("Slack token", "xapp-", r"\d-[A-Za-z0-9-]{20,255}"),
    _after("Slack webhook", r"hooks\.slack\.com/services/", r"T\w{5,20}/B\w{5,20}/\w{20,40}"),
    _token("Anthropic key", "sk-ant-", r"(?:[a-z]{3,8}\d\d-[\w-]{20,400}|\w{32}[\w-]{0,400})"),
    _token("OpenAI key", "sk-", r"(?:proj|svcacct|admin)-[\w-]{20,400}", _is_random),
    _token("OpenAI key", "sk-", r"(?:or-v1-)?[A-Za-z0-9]{32,400}"),
    _token("Google key", "AIza", r"[\w-]{35}(?![A-Za-z0-9])"),
    _token("Google key", "GOCSPX-", r"[\w-]{24,60}"),
    _token("Google token", "ya29", r"\.[\w.-]{40,4000}", _is_random),
    _token("Stripe key", "sk_", r"(?:live|test)_[A-Za-z0-9]{20,255}"),
    _token("Stripe key", "rk_", r"(?:live|test)_[A-Za-z0-9]{20,255}"),
    _token("Stripe key", "whsec_", r"[A-Za-z0-9]{32,255}"),
    _token("JWT", "eyJ", r"(?<![_-]eyJ)[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{16,}+"),
    _after("bearer token", r"earer(?<=[Bb]earer)[ \t]{1,4}[\"'`]?", _BEARER),
    _after("bearer token", r"BEARER[ \t]{1,4}[\"'`]?", _BEARER),
    _after(
        "password in a URL",
        r"://[^\s:/\[\]<>\"'`]{0,128}+:(?!\d{1,5}[?#,;)\]|])",
        r"[^\s/\"'`]{8,256}",
        r"@[\w\[]",
    ),
)


def find_secrets(data: bytes, allow: Collection[str] = ()) -> list[Secret]:
    """The secrets in a file of any kind, in order, but for those with an allowed fingerprint."""
    if data.startswith(_WIDE_MARKS):
        data = decode(data).content.encode()
    found = [secret for secret in _secrets(data) if secret.fingerprint not in allow]
    if not found and b"\0" in data:
        # UTF-16 with no mark, as PowerShell's `>>` appends to a file in another encoding.
        return find_secrets(data.replace(b"\0", b""), allow)
    return found


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`."""
    data = text.encode(errors="surrogatepass")
    pieces, done = [], 0
    for match in _matches(data):
        pieces += [data[done : match.start], b"[REDACTED]"]
        done = match.end
    return b"".join([*pieces, data[done:]]).decode(errors="surrogatepass")


def _secrets(data: bytes) -> Iterator[Secret]:
    line, done = 1, 0
    for match in _matches(data):
        passed = data[done : match.start]
        line += passed.count(b"\n") + passed.count(b"\r") - passed.count(b"\r\n")
        done = match.start
        # Without white space, so that a key's line ends do not change its fingerprint.
        digest = hashlib.sha256(b"".join(match.value.split()))
        yield Secret(match.kind, line, digest.hexdigest()[:16])


def _matches(data: bytes) -> list[_Match]:
    """In order, with overlapping matches made one."""
    found = []
    for shape in _SHAPES:
        for match in re.finditer(shape.pattern, data):
            group = match.lastgroup or 0
            if shape.is_real(match[group]):
                found.append(_Match(*match.span(group), shape.kind, match[group]))
    apart: list[_Match] = []
    for one in sorted(found, key=lambda one: one.start):
        if not apart or one.start >= apart[-1].end:
            apart.append(one)
        elif one.end > apart[-1].end:
            apart[-1] = apart[-1]._replace(end=one.end)
    return apart
