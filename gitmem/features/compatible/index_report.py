"""The size of the index and the state of the embeddings, for a client's status page."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.core.session import Session
from gitmem.errors import os_errors
from gitmem.features.hybrid import semantic_for
from gitmem.index.document import Field


@dataclass(frozen=True)
class IndexReport:
    pages: int
    passages: int
    """Both count what the caller can find."""
    dimensions: int | None
    """Of the embeddings; `None` if searches are by keyword alone."""
    notices: list[str]
    base_folder: str | None
    index_folder: str | None
    """Only an operator is told the folders."""


@os_errors()
def index_report(session: Session) -> IndexReport:
    corpus = session.corpus()
    passages = (corpus.view.unit_counts[corpus.recalled] - Field.BODY).clip(1)
    semantic, notices = semantic_for(session, None)
    is_operator = session.caller.is_operator
    return IndexReport(
        pages=len(passages),
        passages=int(passages.sum()),
        dimensions=semantic.dimension if semantic else None,
        notices=notices,
        base_folder=str(session.base.root) if is_operator else None,
        index_folder=str(session.base.shared.working_copy.cache) if is_operator else None,
    )
