"""Where to report indexing that nobody asked for, as the first read after an upgrade does."""

from __future__ import annotations

from contextvars import ContextVar

from gitmem.model.changes import Progress, no_progress

unasked_progress: ContextVar[Progress] = ContextVar("unasked_progress", default=no_progress)
"""The command line sets it. Other threads, such as a server's, keep the default."""
