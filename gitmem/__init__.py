"""Memory for AI agents and their operators: Markdown pages, kept and synced in git.

What this module exports is public, as are `gitmem.results` and `gitmem.integrations`. All else may
change.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gitmem.errors import Code, GitmemError

if TYPE_CHECKING:
    from gitmem.features.pages.writing import NewPage
    from gitmem.knowledge_base import KnowledgeBase

__all__ = ["Code", "GitmemError", "KnowledgeBase", "NewPage"]

# Loaded on first use, so that `gitmem --help` and the prompt hook start at once.
_HOMES = {"KnowledgeBase": "gitmem.knowledge_base", "NewPage": "gitmem.features.pages.writing"}


def __getattr__(name: str) -> Any:
    import importlib

    if name == "results":
        return importlib.import_module("gitmem.results")
    if name not in _HOMES:
        raise AttributeError(f"module 'gitmem' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
