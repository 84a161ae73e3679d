"""Merging text files that are not pages."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Callable
from typing import Any

from gitmem.merge.lines import carry_lines, common_lines, each_whole, shared_once
from gitmem.merge.versions import Versions
from gitmem.model.paths import name_of
from gitmem.model.yaml_read import YamlError, load_mapping

_PATTERN_LISTS = (".gitignore", ".gitattributes")
_TABLES = (".csv", ".tsv")
_LINE_BY_LINE = (".txt", ".jsonl", ".ndjson", *_TABLES)


def _load_json(text: str) -> None:
    def no_key_twice(pairs: list[tuple[str, Any]]) -> None:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is there twice")

    json.loads(text, object_pairs_hook=no_key_twice)


_PARSERS: dict[tuple[str, ...], Callable[[str], object]] = {
    (".json", ".canvas", ".excalidraw", ".ipynb"): _load_json,
    (".yaml", ".yml", ".base"): load_mapping,
    (".toml",): tomllib.loads,
}


def merge_attachment(path: str, base: str | None, first: str, second: str) -> tuple[str, str]:
    """Each side's text with all the other's changes that do not clash."""
    name = name_of(path).lower()
    if base is None and name in _PATTERN_LISTS:
        base = common_lines(first, second)
    if base is None:
        return first, second
    versions = Versions(base, first, second)
    if name.endswith(_TABLES) and versions.merged is None and _has_other_columns(versions):
        return first, second
    if name in _PATTERN_LISTS or name.endswith(_LINE_BY_LINE):
        carried = carry_lines(versions, weave=shared_once)
    else:
        # In a format that gitmem does not know, changes that touch may not make sense together.
        carried = carry_lines(versions, may_touch=name.endswith(".log"), weave=each_whole)
    results = carried.first, carried.second
    if carried.merged is not None:
        results = carried.merged, carried.merged
    if _parse(name, first, second) and not _parse(name, *results):
        return first, second
    return results


def _has_other_columns(versions: Versions) -> bool:
    """Whether the sides' first rows differ in the number of columns, or in where a name stands."""
    rows = (text.partition("\n")[0] for text in (versions.first, versions.second))
    one, other = (row.replace("\t", ",").replace(";", ",").split(",") for row in rows)
    if len(one) != len(other):
        return bool(versions.base)
    return any(name != other[place] and name in other for place, name in enumerate(one))


def _parse(name: str, *texts: str) -> bool:
    """Whether all the texts are valid in the file's format, if that is known."""
    for suffixes, parser in _PARSERS.items():
        if name.endswith(suffixes):
            try:
                for text in set(texts):
                    parser(text)
            except (ValueError, RecursionError, YamlError):
                return False
    return True
