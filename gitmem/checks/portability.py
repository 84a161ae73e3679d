"""Names that work here but not on another machine that clones the base."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gitmem.model import layout
from gitmem.model.paths import ancestors, fold, is_page, nfc, printable, slug_of
from gitmem.model.problems import Problem

_CODE = "unportable_name"
_FORBIDDEN = re.compile(r'[<>:"|?*\\]')
_DEVICE = re.compile(r"(?:^|/)(con|prn|aux|nul|com\d|lpt\d)(?=[./]|$)", re.IGNORECASE)
_LOOSE_END = re.compile(r"[. ](?=/|$)")


def unportable_names(paths: Iterable[str], among: Iterable[str]) -> Iterator[Problem]:
    """Warnings for `paths`, taken alone and beside all the paths in `among`."""
    spellings: dict[str, set[str]] = defaultdict(set)
    for name in {name for path in among for name in (*ancestors(path), path)}:
        spellings[fold(name)].add(name)
    for path in paths:
        if reason := _on_windows(path) or _twin(path, spellings):
            yield Problem(printable(path), 1, _CODE, reason, "warning")


def misnamed(paths: Iterable[str]) -> list[Problem]:
    """Warnings for files such as `pinned.MD`, which are pages but have no other meaning."""
    return [
        Problem(path, 1, _CODE, f"this is read as a plain page; rename it to {meant}", "warning")
        for path in paths
        if not path.endswith(".md") and is_page(path)
        if layout.has_meaning(meant := slug_of(path) + ".md")
    ]


def _on_windows(path: str) -> str | None:
    if found := _FORBIDDEN.search(path):
        return f"Windows allows no `{found[0]}` in a name; rename it"
    if found := _DEVICE.search(path):
        return f"Windows reserves the name `{found[1]}`; rename it"
    if _LOOSE_END.search(path):
        return "Windows drops a dot or space at the end of a name; rename it"
    return None


def _twin(path: str, spellings: dict[str, set[str]]) -> str | None:
    for name in (path, *ancestors(path)):
        if other := min(spellings[fold(name)] - {name}, default=None):
            how = "Unicode form" if nfc(name) == nfc(other) else "letter case"
            return (
                f"{printable(name)} and {printable(other)} differ only in {how}, so macOS cannot "
                "hold both; rename one"
            )
    return None
