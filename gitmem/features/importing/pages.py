"""Pages and images that are copied as they are."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from gitmem import disk
from gitmem.checks.admission import path_refusals, size_refusals
from gitmem.errors import Code, GitmemError
from gitmem.features.importing.files import File
from gitmem.features.importing.reading import Found, Pages, Reading
from gitmem.model import frontmatter
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, join, printable
from gitmem.model.problems import Problem

_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".pdf")


class RefusedError(Exception):
    """One file cannot be imported. The others still are."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def recognises(file: File) -> bool:
    return not file.members and (is_page(file.name) or file.name.lower().endswith(_MEDIA))


def read(file: File, reading: Reading) -> Iterator[Found]:
    path = join(reading.into, file.name)
    if problems := path_refusals(path):
        raise RefusedError(problems[0])
    data = content_of(file, path)
    if reading.project and is_page(path) and not parse_page(path, data).value("project"):
        data = with_keys(path, data, {"project": reading.project})
    yield Pages({path: data})


def content_of(file: File, path: str) -> bytes:
    """Its bytes, unless they are too many to be stored at `path`."""
    if problems := size_refusals(path, file.size):
        raise RefusedError(problems[0])
    return disk.read(file.path) or b""


def with_keys(path: str, data: bytes, keys: Mapping[str, str]) -> bytes:
    """The page with these keys, which must take effect: they say who is given it, and as what."""
    with contextlib.suppress(GitmemError):
        data = frontmatter.update(data, keys)
    page = parse_page(path, data)
    if all(page.value(key) == value for key, value in keys.items()):
        return data
    message = f"`{'` and `'.join(keys)}` cannot be set in it; mend its frontmatter"
    raise RefusedError(Problem(printable(path), 1, Code.INVALID_FRONTMATTER.value, message))
