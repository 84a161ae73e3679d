"""The facade. Each group of its methods has a module of its own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self

from gitmem import clock as system
from gitmem.clock import Clock
from gitmem.core.base import Base, find_root
from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.features.doctor.findings import Doctoring
from gitmem.features.history import Versioning
from gitmem.features.importing import Importing
from gitmem.features.lifecycle import Lifecycle
from gitmem.features.pages.reading import Reading
from gitmem.features.pages.writing import Writing
from gitmem.features.search import Recalling
from gitmem.features.settings import Configuring
from gitmem.features.sync import Syncing
from gitmem.model.changes import Progress, no_progress
from gitmem.model.problems import Problem

if TYPE_CHECKING:
    from gitmem.features.holds import Holds
    from gitmem.features.proposals import Proposals
    from gitmem.features.sources import Sources
    from gitmem.features.tokens import Tokens

Folder = str | os.PathLike[str]


class KnowledgeBase(
    Writing,
    Reading,
    Recalling,
    Versioning,
    Lifecycle,
    Importing,
    Syncing,
    Configuring,
    Doctoring,
):
    """A folder of Markdown pages in git, used as one caller.

    It follows the branch wherever another process moves it, and is safe to share between threads.
    `actor` is `human:NAME`, `agent:ID` or `guest`; by default, the operator. `user` puts an agent
    in private with that person, and `thread` names the conversation.
    """

    _owns_base = True
    _left_out: Sequence[Problem] = ()
    """The files that `init` did not copy in."""

    @classmethod
    @os_errors()
    def open(
        cls,
        path: Folder | None = None,
        *,
        actor: str | None = None,
        user: str | None = None,
        thread: str | None = None,
        clock: Clock = system.now,
    ) -> Self:
        """Open the base at or above `path`; by default `GITMEM_DIR`, else the current folder."""
        return cls(Session(Base(find_root(path), clock), actor, user, thread))

    @classmethod
    @os_errors()
    def init(
        cls,
        path: Folder = ".",
        *,
        from_: Folder | None = None,
        yes: bool = False,
        actor: str | None = None,
        user: str | None = None,
        thread: str | None = None,
        clock: Clock = system.now,
        progress: Progress = no_progress,
    ) -> Self:
        """Make a base, or adopt a folder or repository without changing a page.

        `from_` copies a folder's pages in. Adopting a repository of source code needs `yes`.
        """
        from gitmem.features import init as setup

        if from_ is not None and not Path(from_).expanduser().is_dir():
            raise GitmemError(Code.INVALID_ARGUMENT, f"{from_} is not a folder", "check the path")
        root = Path(path).expanduser().resolve()
        base = setup.init(root, clock, progress, yes=yes, is_seeded=from_ is not None)
        kb = cls(Session(base, actor, user, thread))
        if from_ is not None:
            operator = cls(Session(base, None, None, None))
            kb._left_out = operator.import_(from_, progress=progress).skipped
        return kb

    @classmethod
    @os_errors()
    def clone(
        cls,
        url: Folder,
        path: Folder,
        *,
        actor: str | None = None,
        user: str | None = None,
        thread: str | None = None,
        clock: Clock = system.now,
        progress: Progress = no_progress,
    ) -> Self:
        """Copy a remote into a new folder, and index it."""
        from gitmem.features import init as setup

        base = setup.clone(os.fspath(url), Path(path).expanduser().resolve(), clock, progress)
        return cls(Session(base, actor, user, thread))

    def acting_as(
        self, actor: str | None, *, user: str | None = None, thread: str | None = None
    ) -> Self:
        """This base as another caller. It is cheap, and needs no closing."""
        self._session.require_operator("act as another caller")
        other = type(self)(Session(self._session.base, actor, user, thread))
        other._owns_base = False
        return other

    @property
    def source(self) -> Sources:
        from gitmem.features.sources import Sources

        return Sources(self._session)

    @property
    def proposal(self) -> Proposals:
        from gitmem.features.proposals import Proposals

        return Proposals(self._session)

    @property
    def hold(self) -> Holds:
        from gitmem.features.holds import Holds

        return Holds(self._session)

    @property
    def token(self) -> Tokens:
        from gitmem.features.tokens import Tokens

        return Tokens(self._session)

    @property
    def root(self) -> Path:
        """The base's folder."""
        return self._session.base.root

    @property
    def head(self) -> str | None:
        """The shared repository's latest commit."""
        return self._session.base.shared.head()

    @property
    def actor(self) -> str:
        """The caller, as commits name it."""
        return self._session.caller.actor

    @property
    def default_source(self) -> str:
        """The source that this caller's new pages go to."""
        access = self._session.access
        return access.source_of(f"{access.default_folder}/page.md".lstrip("/"))

    def close(self) -> None:
        """Store the index for the next process, and let go of all files and threads."""
        if self._owns_base:
            self._session.base.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.close()
