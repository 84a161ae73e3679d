"""A thread that does one job whenever it is woken, and on a timer."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from gitmem.errors import GitmemError, os_errors

log = logging.getLogger("gitmem")
log.addHandler(logging.NullHandler())

_RETRY_SECONDS = 2.0


class Loop:
    """`step` returns the seconds until it is next due. A step that fails stops nothing."""

    def __init__(self, name: str, step: Callable[[], float]) -> None:
        self._name = name
        self._step = step
        self._woken = threading.Event()
        self._stopped = threading.Event()
        self._complaint = ""
        self._thread = threading.Thread(target=self._run, name=f"gitmem-{name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def is_stopping(self) -> bool:
        return self._stopped.is_set()

    def pause(self, seconds: float) -> None:
        """Sleep, unless the loop is stopped meanwhile."""
        self._stopped.wait(seconds)

    def complain(self, message: str) -> None:
        """Log a trouble once, not at every try. An empty message says that it is over."""
        if message != self._complaint:
            (log.warning if message else log.info)("%s: %s", self._name, message or "working again")
        self._complaint = message

    def _run(self) -> None:
        while not self.is_stopping():
            self._woken.clear()
            delay = self._try_step()
            if not self.is_stopping():
                self._woken.wait(delay)

    def _try_step(self) -> float:
        try:
            with os_errors():
                return self._step()
        except GitmemError as error:
            self.complain(f"{error.message}; {error.hint}")
        except Exception as error:
            if repr(error) != self._complaint:
                log.exception("%s: a fault in gitmem", self._name)
            self._complaint = repr(error)
        return _RETRY_SECONDS
