"""Progress bars."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from gitmem.model.changes import Progress, no_progress

_SHOW_AFTER_SECONDS = 0.4


@contextmanager
def progress_bar(*, enabled: bool) -> Iterator[Progress]:
    started = time.monotonic()
    bars: list[Any] = []

    def report(label: str, done: int, total: int) -> None:
        if not bars and time.monotonic() - started > _SHOW_AFTER_SECONDS:
            from rich.console import Console
            from rich.progress import Progress as Display

            display = stack.enter_context(Display(console=Console(stderr=True), transient=True))
            bars.extend((display, display.add_task(label)))
        if bars:
            bars[0].update(bars[1], description=label, completed=done, total=total)

    with ExitStack() as stack:
        yield report if enabled else no_progress
