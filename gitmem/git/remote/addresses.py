"""The forms of a remote's URL, and how to speak of one without giving its credentials away."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from gitmem.errors import Code, GitmemError

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://(.*)", re.DOTALL)
_SCP = re.compile(r"((?:[^/@:]*@)?(?:\[[^/\]]*\]|[^/:]+)):(.*)", re.DOTALL)
_SSH_AUTHORITY = re.compile(r"(?:([^:]*)(?::.*)?@)?(?:\[([^\]]+)\]|([^:@\[\]]+))(?::(\d*))?")
_SSH_SCHEMES = ("ssh", "git+ssh", "ssh+git")
_USER_INFO = re.compile(r"(?<=://)[^/\s]{0,2000}@")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_QUOTED_CHARACTERS = 4000


@dataclass(frozen=True)
class SshAddress:
    host: str
    """With `user@` before it, if the URL names a user."""
    port: str | None
    path: str


def local_path(url: str) -> Path | None:
    """The folder that a path or a `file://` URL names, or `None` for any other URL."""
    if match := _SCHEME.fullmatch(url):
        if match[1].lower() != "file":
            return None
        rest = unquote(match[2], errors="surrogateescape")
        path = rest.partition("/")[2]
        return Path(next(filter(_has_drive, (rest, path)), "/" + path))
    if _has_drive(url):
        return Path(url)
    return None if not url or _SCP.fullmatch(url) else Path(os.path.expanduser(url))


def _has_drive(path: str) -> bool:
    """Only on Windows. Elsewhere `C:hub` is a folder on the SSH host `C`."""
    return os.path.splitdrive(path)[0].endswith(":")


def is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def ssh_address(url: str) -> SshAddress:
    """Parse `ssh://[user@]host[:port]/path` or `[user@]host:path`, and refuse all else."""
    if match := _SCHEME.fullmatch(url):
        if match[1].lower() not in _SSH_SCHEMES:
            raise bad_url(url, f"{match[1]}:// is not supported")
        authority, _, rest = match[2].partition("/")
        authority, path = unquote(authority), unquote(rest if rest[:1] == "~" else "/" + rest)
    elif (match := _SCP.fullmatch(url)) and not match[2].startswith(":"):
        authority, path = match[1], match[2]
    else:
        raise bad_url(url, "it is not a path, an SSH address or an HTTP URL")
    parts = _SSH_AUTHORITY.fullmatch(authority)
    if not parts or not path or re.search(r"[\x00-\x20`$;|&<>()'\"\\]", authority):
        raise bad_url(url, "its host or path is malformed")
    user, host = parts[1], parts[2] or parts[3]
    if any(part and part.startswith("-") for part in (user, host, path)) or "\0" in path:
        raise bad_url(url, "ssh would take a part of it for an option")
    return SshAddress(f"{user}@{host}" if user else host, parts[4] or None, path)


def bad_url(url: str, reason: str) -> GitmemError:
    return GitmemError(
        Code.INVALID_ARGUMENT,
        f"cannot use the remote '{shown_url(url)}': {reason}",
        "give a folder, user@host:path, ssh://host/path or https://host/path",
    )


def shown_url(url: str) -> str:
    """The URL as it is safe to print: no password, no token, no control characters."""
    if match := _SCHEME.fullmatch(url):
        scheme, rest = match[1], match[2]
        if scheme.lower() != "file":
            info, rest = _split_user_info(rest)
            # Over HTTP a user name alone is often a token.
            user = info.partition(":")[0] if scheme.lower() in _SSH_SCHEMES else ""
            url = f"{scheme}://{user}{'@' if user else ''}{re.split('[?#]', rest)[0]}"
    elif local_path(url) is None:
        url = _USER_INFO.sub("", url)
        url = re.sub(r"^([^/@:]*):[^/]*@(?=[^/@]*:)", r"\1@", url)
    return _CONTROL.sub("", url).replace("\n", "")


def quoted(said: bytes | str, secrets: tuple[str, ...] = ()) -> str:
    """What a remote or a program said, made safe and short enough for an error."""
    text = said.decode(errors="replace") if isinstance(said, bytes) else said
    for secret in filter(None, secrets):
        text = text.replace(secret, "***")
    text = _USER_INFO.sub("", _COLOUR.sub("", text[: _QUOTED_CHARACTERS * 4]))
    # A carriage return lets a progress meter overwrite its line.
    lines = (line.rstrip().rpartition("\r")[2] for line in text.split("\n"))
    text = _CONTROL.sub("", "\n".join(filter(None, lines)))
    return text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + " ..."


def unreachable(url: str, reason: str, hint: str = "") -> GitmemError:
    return GitmemError(
        Code.REMOTE_UNREACHABLE,
        f"cannot reach {shown_url(url)}: {reason}",
        hint or "local commits are safe; check the network and `gitmem remote`, then sync again",
    )


def silent(url: str, seconds: float) -> GitmemError:
    return unreachable(
        url,
        f"timed out after {seconds:g} s with no answer",
        "local commits are safe; sync again later, or raise the setting sync.timeout",
    )


def rejected(url: str, reason: str, hint: str = "") -> GitmemError:
    return GitmemError(
        Code.PUSH_REJECTED,
        f"{shown_url(url)} refused the push: {reason}",
        hint or "local commits are safe; mend what the remote names, then sync again",
    )


def _split_user_info(rest: str) -> tuple[str, str]:
    """Split after the credentials, also if a password holds an unescaped `/`, `#` or `@`."""
    authority = rest.partition("/")[0]
    if ":" not in authority and "@" not in authority:
        return "", rest
    plain_host = re.fullmatch(r".*:\d*|.*\]", authority) or "@" in authority
    ends = [m.start() for m in re.finditer(r"(?<!/)@" if plain_host else "@", rest)]
    return (rest[: ends[-1]], rest[ends[-1] + 1 :]) if ends else ("", rest)
