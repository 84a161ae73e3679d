"""A small cache for what is derived from something immutable."""

from __future__ import annotations

import contextlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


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
        with contextlib.suppress(KeyError):
            self._values.move_to_end(key)
            while len(self._values) > self._size:
                self._values.popitem(last=False)
        return cast(T, value)
