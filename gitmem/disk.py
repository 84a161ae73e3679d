"""Changing files so that a crash leaves each wholly old or wholly new."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from gitmem import system

AnyPath = str | bytes | Path
_PIECE = 1 << 16


def write_new(path: AnyPath, data: bytes, *, mode: int = 0o666, flush: bool = True) -> None:
    """Create a file that must not exist yet. On failure none of it is left."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | system.BINARY, mode)
    try:
        try:
            write_all(descriptor, data)
            if flush:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except BaseException:
        remove(path)
        raise


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def replace(path: Path, data: bytes, *, mode: int = 0o666, flush: bool = True) -> None:
    """Put `data` at `path` in one step, making its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name[:40]}.{unique_name()}.tmp")
    write_new(temporary, data, mode=mode, flush=flush)
    try:
        system.rename(temporary, path)
    except BaseException:
        remove(temporary)
        raise
    if flush:
        flush_path(path.parent)


def flush_path(path: AnyPath) -> None:
    """Flush a file's content, or a folder's names: a rename lasts only once that is done."""
    system.flush(path)


def read(path: AnyPath) -> bytes | None:
    """A file's bytes, or `None` if there is no file there."""
    try:
        descriptor = system.open_file(path, os.O_RDONLY)
        try:
            # Most are small, and for those `open` makes twice the system calls.
            pieces = [os.read(descriptor, _PIECE)]
            while piece := os.read(descriptor, _PIECE):
                pieces.append(piece)
            return b"".join(pieces)
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def remove(path: AnyPath) -> None:
    with contextlib.suppress(FileNotFoundError):
        system.unlink(path)


def unique_name() -> str:
    return os.urandom(8).hex()
