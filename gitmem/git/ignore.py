"""What git would do with a file in the folder: ignore it, normalise its line ends, filter it.

The matching is our own because it must agree with git's: a file that only one of the two ignores
is either never committed or always shown as changed. dulwich's differed on 27 of 400 pattern sets.
"""

from __future__ import annotations

import codecs
import functools
import os
import re
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from gitmem import disk
from gitmem.git.gitconfig import GitConfig, common_dir, user_file
from gitmem.git.patterns import AttributeFile, IgnoreFile, Setting
from gitmem.model.paths import encode_path

_BEGIN = b"# >>> gitmem: this block is rewritten; lines of your own go below it, and win\n"
_END = b"# <<< gitmem\n"
_SCRATCH = rb"""# Dot-paths: .obsidian/, .trash/, .env, and most editors' swap and lock files
.*
!.gitignore
!.gitattributes
# Editors' and file managers' scratch files
*~
\#*#
~$*
*.sw[nopx]
*.tmp
*.tmp.[0-9]*
*.crswap
*.crdownload
*.kate-swp
*.sb-????????-??????
*___jb_tmp___
*___jb_old___
Thumbs.db
[Dd]esktop.ini
"""
_NESTED = rb"""# Private sources and mounts, which are repositories of their own
/@[Uu][Ss][Ee][Rr]-*
/@[Kk][Bb]-*
"""
_BLOCK = re.compile(rb"^# >>> gitmem\b.*?^# <<< gitmem\b[^\n]*\n?", re.MULTILINE | re.DOTALL)
_BINARY: list[Setting] = [(b"diff", False), (b"merge", False), (b"text", False)]
_PRINTABLE = bytes([8, 9, 10, 12, 13, 27, *range(32, 127), *range(128, 256)])

File = TypeVar("File")


def ensure_excludes(git_dir: Path, *, among_code: bool = False) -> bool:
    """Put gitmem's block in `info/exclude`, keeping the other lines. True if that was needed.

    Among source code it hides no dot-path from git, as `.github/` is part of the work there.
    """
    path = common_dir(git_dir) / "info" / "exclude"
    old = disk.read(path) or b""
    block = _BEGIN + (b"" if among_code else _SCRATCH) + _NESTED + _END
    if block in old:
        return False
    new, count = _BLOCK.subn(lambda _: block, old, count=1)
    disk.replace(path, new if count else block + old.removeprefix(codecs.BOM_UTF8))
    return True


class Rules:
    """A snapshot of a folder's and its user's ignore and attribute files, read as needed."""

    def __init__(self, root: Path, git_dir: Path, *, among_code: bool = False) -> None:
        """Among source code, dot-paths and scratch files count as ignored though git sees them."""
        self._among_code = among_code
        self._root = os.fsencode(root) + b"/"
        self._git_dir = git_dir
        self._ignored_folders: dict[bytes, bool] = {b"": False}
        self._ignores = _Nested(lambda folder: self._in_tree(IgnoreFile, folder + b".gitignore"))
        self._attributes = _Nested(
            lambda folder: self._in_tree(AttributeFile, folder + b".gitattributes")
        )

    def ignored(self, path: str, is_dir: bool = False) -> bool:
        """Whether git would leave the path out, were it not tracked."""
        name = encode_path(path)
        folder = _folder_of(name)
        return bool(name) and (self._in_ignored(folder) or self._excluded(name, folder, is_dir))

    def normalises_eol(self, path: str, data: bytes) -> bool:
        """Whether git would store this content's CRLF as LF.

        Unless the path is marked `text`, git makes an exception that is left to the caller:
        a file whose staged version already holds CRLF.
        """
        if b"\r\n" not in data:
            return False
        attributes = self._attributes_of(path)
        text = attributes.get(b"text")
        if text not in (True, False, b"input", b"auto"):
            text = attributes.get(b"crlf")
        if text is False:
            return False
        if text == b"auto":
            return not _looks_binary(data)
        if text in (True, b"input") or attributes.get(b"eol") in (b"lf", b"crlf"):
            return True
        return self._config.flag("core", "autocrlf") and not _looks_binary(data)

    def as_checked_out(self, path: str, data: bytes) -> bytes:
        """A blob as git would write it to the folder: with CRLF, where that is asked for."""
        eol = self._attributes_of(path).get(b"eol")
        wants_crlf = eol == b"crlf" or (eol != b"lf" and self._prefers_crlf)
        # Anything else could not be turned back into the same blob, or is UTF-16.
        if not wants_crlf or b"\r" in data or b"\0" in data:
            return data
        converted = data.replace(b"\n", b"\r\n")
        return converted if self.normalises_eol(path, converted) else data

    def filter_of(self, path: str) -> str | None:
        """The name of the path's clean and smudge filter, such as `lfs`."""
        name = self._attributes_of(path).get(b"filter")
        return os.fsdecode(name) if isinstance(name, bytes) else None

    def _in_ignored(self, folder: bytes) -> bool:
        known = self._ignored_folders.get(folder)
        if known is None:
            known, above = False, b""
            for name in folder.split(b"/")[:-1]:
                here = above + name + b"/"
                if here not in self._ignored_folders:
                    self._ignored_folders[here] = known or self._excluded(above + name, above, True)
                known, above = self._ignored_folders[here], here
        return known

    def _excluded(self, path: bytes, folder: bytes, is_dir: bool) -> bool:
        for start, file in self._ignores.above(folder):
            verdict = file.verdict(path[start:], is_dir)
            if verdict is not None:
                return verdict
        verdict = self._info_exclude.verdict(path, is_dir)
        if verdict is None:
            verdict = self._user_ignore.verdict(path, is_dir)
        return bool(verdict)

    def _attributes_of(self, path: str) -> dict[bytes, bytes | bool | None]:
        name = encode_path(path)
        in_tree = reversed(self._attributes.above(_folder_of(name)))
        files = [(0, self._user_attributes), *in_tree, (0, self._info_attributes)]
        pending = [each for start, file in files for each in file.settings(name[start:])]
        macros = {b"binary": _BINARY}
        for start, file in files:
            if start == 0:
                macros.update(file.macros)
        found: dict[bytes, bytes | bool | None] = {}
        while pending:
            attribute, value = pending.pop()
            if attribute not in found:
                found[attribute] = value
                if value is True:
                    pending += macros.get(attribute, [])
        return found

    @functools.cached_property
    def _config(self) -> GitConfig:
        return GitConfig(self._git_dir)

    @functools.cached_property
    def _prefers_crlf(self) -> bool:
        if self._config.flag("core", "autocrlf"):
            return (self._config.text("core", "autocrlf") or "").lower() != "input"
        return (self._config.text("core", "eol") or "").lower() == "crlf"

    @functools.cached_property
    def _flags(self) -> int:
        return re.IGNORECASE if self._config.flag("core", "ignorecase") else 0

    @functools.cached_property
    def _info_exclude(self) -> IgnoreFile:
        unlisted = _SCRATCH if self._among_code else b""
        return IgnoreFile(unlisted + self._in_info("exclude"), self._flags)

    @functools.cached_property
    def _user_ignore(self) -> IgnoreFile:
        return IgnoreFile(self._of_user("excludesFile", "ignore"), self._flags)

    @functools.cached_property
    def _user_attributes(self) -> AttributeFile:
        return AttributeFile(self._of_user("attributesFile", "attributes"), self._flags)

    @functools.cached_property
    def _info_attributes(self) -> AttributeFile:
        return AttributeFile(self._in_info("attributes"), self._flags)

    def _of_user(self, key: str, usual: str) -> bytes:
        named = self._config.text("core", key)
        file = user_file(usual) if named is None else os.path.expanduser(named)
        return self._read(os.path.join(self._root, os.fsencode(file)), os.stat)

    def _in_info(self, name: str) -> bytes:
        return self._read(os.fsencode(common_dir(self._git_dir) / "info" / name), os.stat)

    def _in_tree(self, kind: Callable[[bytes, int], File], path: bytes) -> File | None:
        # Git does not follow a link here, since it could have come from a remote.
        data = self._read(self._root + path, os.lstat)
        return kind(data, self._flags) if data else None

    def _read(self, path: bytes, inspect: Callable[[bytes], os.stat_result]) -> bytes:
        try:
            return (stat.S_ISREG(inspect(path).st_mode) and disk.read(path)) or b""
        except OSError:
            return b""


class _Nested(Generic[File]):
    """The files of one name that govern each folder, nearest first, with their prefix lengths."""

    def __init__(self, load: Callable[[bytes], File | None]) -> None:
        self._load = load
        self._known: dict[bytes, list[tuple[int, File]]] = {}

    def above(self, folder: bytes) -> list[tuple[int, File]]:
        files = self._known.get(folder)
        if files is None:
            files = self.above(_folder_of(folder[:-1])) if folder else []
            own = self._load(folder)
            self._known[folder] = files = files if own is None else [(len(folder), own), *files]
        return files


def _folder_of(path: bytes) -> bytes:
    """The folder with its final slash; empty for the root."""
    return path[: path.rfind(b"/") + 1]


def _looks_binary(data: bytes) -> bool:
    """Git's guess: a NUL, a lone CR, or more than one control character in 128."""
    if b"\0" in data or data.count(b"\r") != data.count(b"\r\n"):
        return True
    control = len(data.translate(None, _PRINTABLE))
    printable = len(data) - control - data.count(b"\r") - data.count(b"\n")
    return printable >> 7 < control - data.endswith(b"\x1a")
