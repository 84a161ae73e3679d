"""How a setting is declared.

A section is a frozen dataclass, and each of its fields is the setting `<section>.<field>`.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

T = TypeVar("T")

# Ceilings: more than anyone needs, and little enough for any timer, date or counter.
HOUR_SECONDS = 3600
MONTH_SECONDS = 30 * 24 * HOUR_SECONDS
CENTURY_DAYS = 36_500
ANY_COUNT = 1_000_000_000


@dataclass(frozen=True)
class Section:
    section: ClassVar[str]


@dataclass(frozen=True)
class Spec:
    """All that is declared about one setting."""

    default: Any
    help: str
    low: float | None
    high: float | None
    choices: tuple[str, ...]
    machine: bool
    secret: bool
    is_ceiling: bool
    """`high` only keeps the number workable, so a higher one that is found counts as `high`."""


def setting(
    default: T,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    ceiling: float | None = None,
    choices: tuple[str, ...] = (),
    machine: bool = False,
    secret: bool = False,
) -> T:
    """Declare a setting, typed as its default is: bool, int, float, str, tuple of str or dict.

    A `machine` setting is never read from `gitmem.yaml`: commands, URLs and folders must not
    arrive by sync. A `secret` is also never shown.

    A number needs `low`, and either `high` or a `ceiling`. Past `high` it makes no sense. Past a
    `ceiling` it is how people write "never", and must not fall back to a default that prunes.
    """
    is_ceiling = ceiling is not None
    high = ceiling if is_ceiling else high
    spec = Spec(default, help, low, high, choices, machine or secret, secret, is_ceiling)
    return dataclasses.field(default_factory=lambda: default, metadata={"spec": spec})
