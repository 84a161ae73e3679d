"""Memory for AI agents and their operators: Markdown pages, kept and synced in git.

What this module exports is public, as are `gitmem.results` and `gitmem.integrations`. All else may
change.
"""

# Not from `typing`, which takes longer to import than a daemon takes to answer a hook.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.errors import Code, GitmemError
    from gitmem.features.pages.writing import NewPage
    from gitmem.knowledge_base import KnowledgeBase

__all__ = ["Code", "GitmemError", "KnowledgeBase", "NewPage"]

# Loaded on first use, so that `gitmem --help` and the prompt hook start at once.
_HOMES = {
    "Code": "gitmem.errors",
    "GitmemError": "gitmem.errors",
    "KnowledgeBase": "gitmem.knowledge_base",
    "NewPage": "gitmem.features.pages.writing",
}


def __getattr__(name: str) -> "Any":
    import importlib

    if name in ("errors", "results"):
        return importlib.import_module(f"gitmem.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'gitmem' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
