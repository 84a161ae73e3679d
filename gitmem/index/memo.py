"""A small cache for what is derived from something immutable."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    """Keeps the values last used. Threads take no lock; at worst two compute the same value."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        value = self._values.pop(key, self)
        if value is self:
            value = compute()
        self._values[key] = value
        if len(self._values) > self._size:
            for stale in list(self._values)[: -self._size]:
                self._values.pop(stale, None)
        return cast(T, value)
