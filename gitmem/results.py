"""The types that `KnowledgeBase` returns, as in `from gitmem.results import Hit, Written`.

Each is a frozen dataclass, to be read and not made: a later release may add fields. A type's module
is imported when the type is first asked for.
"""

from __future__ import annotations

import ast
import functools
import importlib
import inspect
import sys
from typing import TYPE_CHECKING, Any

# To make a type public, add its line here. Type checkers and `_homes` both read this list.
if TYPE_CHECKING:
    from gitmem.core.daemon_lock import DaemonInfo as DaemonInfo
    from gitmem.core.session import Written as Written
    from gitmem.features.backup import Backup as Backup
    from gitmem.features.backup import Bundle as Bundle
    from gitmem.features.check.validation import Checked as Checked
    from gitmem.features.cited.staleness import Stale as Stale
    from gitmem.features.conflicts import Conflict as Conflict
    from gitmem.features.conflicts import ConflictListing as ConflictListing
    from gitmem.features.conflicts import ConflictSide as ConflictSide
    from gitmem.features.doctor.findings import Diagnosis as Diagnosis
    from gitmem.features.doctor.findings import Finding as Finding
    from gitmem.features.episodes import Recorded as Recorded
    from gitmem.features.erasing import Erased as Erased
    from gitmem.features.erasing import Occurrence as Occurrence
    from gitmem.features.facts import Fact as Fact
    from gitmem.features.facts import FactListing as FactListing
    from gitmem.features.git_hooks.installing import Installed as Installed
    from gitmem.features.history import Activity as Activity
    from gitmem.features.history import Diff as Diff
    from gitmem.features.history import DiffSide as DiffSide
    from gitmem.features.history import Version as Version
    from gitmem.features.history import Versions as Versions
    from gitmem.features.holds import Settled as Settled
    from gitmem.features.importing import Imported as Imported
    from gitmem.features.inbox.commands import Consolidated as Consolidated
    from gitmem.features.inbox.commands import Curated as Curated
    from gitmem.features.inbox.commands import InboxListing as InboxListing
    from gitmem.features.inbox.commands import InboxNote as InboxNote
    from gitmem.features.inbox.commands import Swept as Swept
    from gitmem.features.inbox.consolidation import FiledNote as FiledNote
    from gitmem.features.inbox.sweep import SweptPage as SweptPage
    from gitmem.features.jobs import JobListing as JobListing
    from gitmem.features.jobs import JobRun as JobRun
    from gitmem.features.jobs import JobState as JobState
    from gitmem.features.journal import JournalEntry as JournalEntry
    from gitmem.features.journal import JournalListing as JournalListing
    from gitmem.features.journal import RolledUp as RolledUp
    from gitmem.features.lessons.commands import LessonListing as LessonListing
    from gitmem.features.lessons.commands import LessonsFolded as LessonsFolded
    from gitmem.features.lessons.files import Lesson as Lesson
    from gitmem.features.pages.reading import Document as Document
    from gitmem.features.people import Departure as Departure
    from gitmem.features.people import Person as Person
    from gitmem.features.people import PersonList as PersonList
    from gitmem.features.pinned import PinnedItem as PinnedItem
    from gitmem.features.pinned import PinnedListing as PinnedListing
    from gitmem.features.proposals import Proposal as Proposal
    from gitmem.features.proposals import ProposalList as ProposalList
    from gitmem.features.recalling.turns import Recalled as Recalled
    from gitmem.features.review.items import Review as Review
    from gitmem.features.review.items import ReviewItem as ReviewItem
    from gitmem.features.review.items import ReviewSide as ReviewSide
    from gitmem.features.review.items import Way as Way
    from gitmem.features.runs import ContextRuns as ContextRuns
    from gitmem.features.runs import Told as Told
    from gitmem.features.search import Folder as Folder
    from gitmem.features.search import PageList as PageList
    from gitmem.features.search import Reindexed as Reindexed
    from gitmem.features.settings import Setting as Setting
    from gitmem.features.similar import Similar as Similar
    from gitmem.features.sources import Source as Source
    from gitmem.features.sources import SourceList as SourceList
    from gitmem.features.status import RepositoryStatus as RepositoryStatus
    from gitmem.features.status import Status as Status
    from gitmem.features.sync import Committed as Committed
    from gitmem.features.sync import RemoteInfo as RemoteInfo
    from gitmem.features.sync import Synced as Synced
    from gitmem.features.today import DueRow as DueRow
    from gitmem.features.today import Project as Project
    from gitmem.features.today import Today as Today
    from gitmem.features.tokens import NewToken as NewToken
    from gitmem.features.tokens import Token as Token
    from gitmem.features.tokens import TokenList as TokenList
    from gitmem.features.verbs.replies import Forgotten as Forgotten
    from gitmem.features.verbs.replies import Remembered as Remembered
    from gitmem.model.problems import Problem as Problem
    from gitmem.recall.context import Context as Context
    from gitmem.recall.corpus import Card as Card
    from gitmem.recall.graph import Graph as Graph
    from gitmem.recall.search import Explanation as Explanation
    from gitmem.recall.search import Hit as Hit
    from gitmem.recall.search import Searched as Searched
    from gitmem.recall.search import SearchResult as SearchResult
    from gitmem.recall.search import TermMatch as TermMatch
    from gitmem.recall.selection import LeftOut as LeftOut
    from gitmem.recall.telemetry import ContextRun as ContextRun
    from gitmem.recall.telemetry import Given as Given
    from gitmem.recall.think import Citation as Citation
    from gitmem.recall.think import Thought as Thought


@functools.cache
def _homes() -> dict[str, str]:
    """Each public type's module, by its name."""
    source = ast.parse(inspect.getsource(sys.modules[__name__]))
    block = next(node for node in source.body if isinstance(node, ast.If))
    imports = (node for node in block.body if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


def __dir__() -> list[str]:
    return sorted(_homes())


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name.startswith("_") or name not in _homes():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_homes()[name]), name)
