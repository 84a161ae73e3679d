"""Progress from deep within `init` and `clone`, whose every step may be long in a large base."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from gitmem.model.changes import Progress, no_progress

T = TypeVar("T")

_EVERY = 256
_progress: ContextVar[Progress] = ContextVar("progress_of_steps", default=no_progress)


@contextmanager
def shown_to(progress: Progress) -> Iterator[None]:
    """Report the steps that this thread takes meanwhile."""
    token = _progress.set(progress)
    try:
        yield
    finally:
        _progress.reset(token)


def report(label: str, done: int, total: int) -> None:
    """For a step whose total grows as it goes."""
    _progress.get()(label, done, total)


def step(label: str, items: Collection[T]) -> Iterable[T]:
    """The items, counted as they are taken."""
    return step_of(len(items), label, items)


def step_of(total: int, label: str, items: Iterable[T]) -> Iterable[T]:
    """As `step`, for items that come one by one. A few are not worth a report."""
    progress = _progress.get()
    if progress is no_progress or total < _EVERY:
        return items
    return _counted(progress, total, label, items)


def _counted(progress: Progress, total: int, label: str, items: Iterable[T]) -> Iterator[T]:
    for done, item in enumerate(items):
        if done % _EVERY == 0:
            progress(label, done, total)
        yield item
    progress(label, total, total)
