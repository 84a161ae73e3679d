"""Paths within a base: always from the root, with `/`."""

from __future__ import annotations

import functools
import re
import unicodedata

from gitmem.errors import Code, GitmemError
from gitmem.model.limits import NAME_BYTES, PATH_BYTES

_PAGE_SUFFIXES = (".md", ".markdown")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# HFS+ ignores these characters in names, so `.g\u200cit` is `.git` there.
_IGNORABLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_DOT_GIT = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE | re.DOTALL)
# Too short and too plain to be unsafe in any way, as most paths are.
_PLAIN_PATH = re.compile(rf"(?=.{{1,{NAME_BYTES}}}\Z)\w[\w .-]*+(?>/\w[\w .-]*+)*+", re.ASCII)
_CONFLICT = re.compile(r"\.conflict-[0-9a-f]{7,40}(?=(\.[^./]*)?$)")


def is_page(path: str) -> bool:
    return path.lower().endswith(_PAGE_SUFFIXES)


def is_hidden(path: str) -> bool:
    """Whether the file, or a folder above it, has a name that starts with a dot."""
    return path.startswith(".") or "/." in path


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def ancestors(path: str) -> list[str]:
    """The folders above a path, outermost first, without the root."""
    return [path[:at] for at, char in enumerate(path) if char == "/"]


def encode_path(path: str) -> bytes:
    return path.encode("utf-8", "surrogateescape")


def decode_path(path: bytes) -> str:
    return path.decode("utf-8", "surrogateescape")


def join(*parts: str) -> str:
    return "/".join(part for part in parts if part)


def is_under(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Every path is under the root, `""`."""
    return not folder or path == folder or path.startswith(folder + "/")


def slug_of(path: str) -> str:
    """The path without its page suffix."""
    return path.rpartition(".")[0] if is_page(path) else path


def fold(path: str) -> str:
    """The form in which two names that some file system confuses are equal."""
    if path.isascii():
        return path.lower()
    plain = unicodedata.normalize("NFD", _IGNORABLE.sub("", path))
    return unicodedata.normalize("NFC", plain.casefold())


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def printable(path: str) -> str:
    """The path as it is safe to show: control characters and stray bytes are escaped."""
    text = path.encode("utf-8", "backslashreplace").decode()
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def unsafe_reason(path: str) -> str | None:
    """Why no tree may hold this path, or `None` if it may."""
    if _PLAIN_PATH.fullmatch(path):
        return None
    if _SURROGATE.search(path):
        return "its name is not valid UTF-8"
    if _CONTROL.search(path):
        return "it holds a control character"
    if len(path.encode()) > PATH_BYTES:
        return f"it is longer than {PATH_BYTES} bytes"
    if any(not name or name == "." for name in path.split("/")):
        return "it has an empty part"
    # A backslash separates folders on Windows.
    for name in re.split(r"[/\\]", path):
        if name == "..":
            return "it leads outside the base"
        if _DOT_GIT.fullmatch(_IGNORABLE.sub("", name)):
            return "it enters .git"
        if len(name.encode()) > NAME_BYTES:
            return f"a name in it is longer than {NAME_BYTES} bytes"
    return None


def clean_path(given: str) -> str:
    """A caller's path to a file or folder, tidied, or an `invalid_path` error. `""` is the root."""
    path = "/".join(name for name in given.split("/") if name not in ("", "."))
    reason = "it is absolute" if given.startswith("/") else path and unsafe_reason(path)
    if reason:
        raise GitmemError(
            Code.INVALID_PATH,
            f"cannot use the path '{printable(given[:200])}': {reason}",
            "give a path from the root of the base, such as lessons/deploy.md",
        )
    return path


def page_path(given: str) -> str:
    """A caller's path to a page, tidied, with `.md` added where it was left off."""
    path = clean_path(given)
    if not path.strip() or given.endswith("/"):
        raise GitmemError(
            Code.INVALID_PATH,
            f"'{printable(given)}' does not name a page",
            "give a path from the root of the base, such as lessons/deploy.md",
        )
    return path if is_page(path) else clean_path(path + ".md")


def conflict_path(path: str, blob: str) -> str:
    """Where the version `blob` of `path` is kept after a clash."""
    folder, _, name = path.rpartition("/")
    stem, dot, suffix = name.rpartition(".")
    if not stem or len(suffix.encode()) > 32:
        stem, dot, suffix = name, "", ""
    tail = f".conflict-{blob[:8]}{dot}{suffix}"
    return join(folder, cut_bytes(stem, NAME_BYTES - len(tail.encode())) + tail)


def conflict_original(path: str) -> str | None:
    """The path that this conflict copy clashed with, or `None` if it is no such copy."""
    original, count = _CONFLICT.subn("", path) if ".conflict-" in path else (path, 0)
    return original if count else None


def cut_bytes(text: str, size: int) -> str:
    """The longest start of `text` that fits in `size` bytes of UTF-8."""
    return text[: max(size, 0)].encode()[: max(size, 0)].decode(errors="ignore")


def slugify(text: str, size: int = 60) -> str:
    """A portable file name for a title, in any script, of at most `size` bytes. May be empty."""
    kept = (
        char if unicodedata.category(char)[0] in "LNM" else " "
        for char in unicodedata.normalize("NFKC", text[: size * 8]).lower()
        if char not in "'’"
    )
    return cut_bytes("-".join("".join(kept).split()), size).rstrip("-")


def matches(glob: str, path: str) -> bool:
    """Match as `.gitignore` does: `*` stays in a folder, `**` crosses, a bare name is anywhere."""
    return _compile_glob(glob).fullmatch(nfc(path)) is not None


@functools.lru_cache(maxsize=256)
def _compile_glob(glob: str) -> re.Pattern[str]:
    pieces = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    tokens = re.findall(r"\*\*/|\*\*|.", re.sub(r"\*{3,}", "**", nfc(glob).strip("/")), re.DOTALL)
    start = "" if "/" in glob.rstrip("/") else "(?:.*/)?"
    middle = "".join(pieces.get(token) or re.escape(token) for token in tokens)
    return re.compile(f"{start}{middle}(?:/.*)?", re.DOTALL)
