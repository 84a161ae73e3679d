"""Whether a search is hybrid."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.config.recall import SemanticSettings
from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError

if TYPE_CHECKING:
    from gitmem.recall.semantic import Semantic

MODES = ("keyword", "hybrid")


def semantic_for(session: Session, mode: str | None) -> tuple[Semantic | None, list[str]]:
    """The embeddings to search with, or else what to tell a caller who expects them."""
    settings = session.settings.of(SemanticSettings)
    if mode not in (None, *MODES):
        message = f"there is no search mode {str(mode)[:40]!r}"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "give " + " or ".join(MODES))
    if mode == "keyword" or not (mode or settings.enabled):
        return None, []
    why = "it is off; `gitmem config semantic.enabled true` turns it on"
    if settings.enabled:
        from gitmem.recall.semantic import Semantic

        try:
            return Semantic(session.base.shared.working_copy.cache / "vectors", settings.model), []
        except GitmemError as error:
            why = f"{error.message}; {error.hint}"
    return None, [f"Hybrid search falls back to keywords, as {why}."]
