"""Progress bars."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from gitmem.index.progress import unasked_progress
from gitmem.model.changes import Progress, no_progress

_SHOW_AFTER_SECONDS = 0.4


@contextmanager
def progress_bar(*, enabled: bool) -> Iterator[Progress]:
    started = time.monotonic()
    bars: list[Any] = []

    def report(label: str, done: int, total: int) -> None:
        if not bars and time.monotonic() - started > _SHOW_AFTER_SECONDS:
            display = stack.enter_context(_display())
            bars.extend((display, display.add_task(label)))
        if bars:
            bars[0].update(bars[1], description=label, completed=done, total=total)

    with ExitStack() as stack:
        yield report if enabled else no_progress


def _display() -> Any:
    """The spinner turns also in a step that cannot be counted."""
    from rich.console import Console
    from rich.progress import BarColumn, SpinnerColumn
    from rich.progress import Progress as Display

    class Spinner(SpinnerColumn):
        def render(self, task: Any) -> Any:
            return self.spinner.render(task.get_time())

    columns = (Spinner(), "{task.description}", BarColumn(), "{task.completed:,.0f}")
    return Display(*columns, console=Console(stderr=True), transient=True)


@contextmanager
def showing_unasked_work() -> Iterator[None]:
    """Show the indexing that may come up inside any command. Each bar goes when its work is done.

    Away from a terminal, long work is announced in one line.
    """
    bars: list[Progress] = []

    def report(label: str, done: int, total: int) -> None:
        if not bars:
            shown = progress_bar(enabled=True) if sys.stderr.isatty() else _line()
            bars.append(stack.enter_context(shown))
        bars[0](label, done, total)
        if done == total:
            stack.close()
            bars.clear()

    with ExitStack() as stack:
        token = unasked_progress.set(report)
        try:
            yield
        finally:
            unasked_progress.reset(token)


@contextmanager
def _line() -> Iterator[Progress]:
    due = [time.monotonic() + _SHOW_AFTER_SECONDS]

    def report(label: str, done: int, total: int) -> None:
        if due and time.monotonic() > due[0]:
            due.clear()
            print(f"{label}: {done:,} of {total:,}...", file=sys.stderr, flush=True)

    yield report
