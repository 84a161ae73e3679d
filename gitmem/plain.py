"""Results as JSON values, the same through every interface."""

from __future__ import annotations

import dataclasses
import datetime
import functools
import os
from collections.abc import Mapping
from typing import Any

_AS_THEY_ARE = {str, int, float, bool, type(None)}


def plain(value: Any) -> Any:
    """A result as dicts and lists. A dataclass's field names are its keys."""
    kind: type = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is list:
        return list(map(plain, value))
    if (names := _field_names(kind)) is not None:
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, datetime.date):
        return value.isoformat()
    return os.fspath(value) if isinstance(value, os.PathLike) else [plain(item) for item in value]


@functools.cache
def _field_names(kind: type) -> list[str] | None:
    if not dataclasses.is_dataclass(kind):
        return None
    return [field.name for field in dataclasses.fields(kind)]
