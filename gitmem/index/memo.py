"""A small cache for what is derived from something immutable."""

from __future__ import annotations

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")
_IF_PRESENT = contextlib.suppress(KeyError)


class Memo:
    """Keeps the values last used. Threads take no lock; at worst two compute the same value."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        value = self._values.get(key, self)
        if value is self:
            value = self._values.setdefault(key, compute())
        # Another thread may have dropped it meanwhile.
        with _IF_PRESENT:
            self._values.move_to_end(key)
            while len(self._values) > self._size:
                self._values.popitem(last=False)
        return cast(T, value)


class WeighedMemo:
    """Keeps the values last used, up to a total weight. Safe to share between threads."""

    def __init__(self, most: int, weigh: Callable[[Any], int]) -> None:
        self._room = most
        self._weigh = weigh
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return cast(T, self._values[key])
        value = compute()
        with self._lock:
            if key not in self._values:
                self._values[key] = value
                self._room -= self._weigh(value)
            while self._room < 0:
                self._room += self._weigh(self._values.popitem(last=False)[1])
        return value
