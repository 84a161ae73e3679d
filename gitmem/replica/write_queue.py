"""The line of one process's writes. The first in it commits for those who wait behind."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from gitmem.model.changes import Change
from gitmem.model.problems import Problem
from gitmem.replica.admission import ReportingPlan
from gitmem.replica.locks import writer_is_busy
from gitmem.replica.messages import Writer

T = TypeVar("T")


@dataclass(frozen=True)
class Outcome:
    head: str | None
    changes: list[Change] = field(default_factory=list)
    held: list[Problem] = field(default_factory=list)


@dataclass(eq=False)
class Write(Generic[T]):
    plan: ReportingPlan[T]
    writer: Writer
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    """Its caller's, as the plan may run on another thread."""
    must_lead: bool = False
    """It could not join a group, and waits until it is first."""
    result: tuple[Outcome, T] | None = None
    """Set once its commit is flushed."""


class WriteQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: list[Write[Any]] = []
        self._taken: set[Write[Any]] = set()

    @contextmanager
    def turn(self, write: Write[Any], timeout: float) -> Iterator[None]:
        """Wait until the write has a result, or else is first in line, which it stays inside."""
        try:
            self._wait(write, timeout)
            yield
        finally:
            self._leave(write)

    def followers(self) -> Iterator[Write[Any]]:
        """For the first in line: the others, in order, including those who come meanwhile."""
        given: set[Write[Any]] = set()
        while write := self._take_next(given):
            given.add(write)
            yield write

    def _wait(self, write: Write[Any], timeout: float) -> None:
        def is_over() -> bool:
            return write not in self._line[1:]

        with self._changed:
            self._line.append(write)
            if not self._changed.wait_for(is_over, timeout):
                # It may be committed any moment now, and must not then be reported as failed.
                self._changed.wait_for(lambda: write not in self._taken)
                if not is_over():
                    self._line.remove(write)
                    raise writer_is_busy(timeout)

    def _take_next(self, given: set[Write[Any]]) -> Write[Any] | None:
        with self._changed:
            for write in self._line[1:]:
                if write not in given and not write.must_lead:
                    self._taken.add(write)
                    return write
        return None

    def _leave(self, write: Write[Any]) -> None:
        with self._changed:
            if write in self._line[1:]:
                self._line.remove(write)
            elif write in self._line:
                self._line = [other for other in self._line[1:] if other.result is None]
                self._taken.clear()
                self._changed.notify_all()
