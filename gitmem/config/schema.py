"""How a setting is declared.

A section is a frozen dataclass, and each of its fields is the setting `<section>.<field>`.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

T = TypeVar("T")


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


def setting(
    default: T,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
    machine: bool = False,
    secret: bool = False,
) -> T:
    """Declare a setting, typed as its default is: bool, int, float, str, tuple of str or dict.

    A `machine` setting is never read from `gitmem.yaml`: commands, URLs and folders must not
    arrive by sync. A `secret` is also never shown.
    """
    spec = Spec(default, help, low, high, choices, machine or secret, secret)
    return dataclasses.field(default_factory=lambda: default, metadata={"spec": spec})
