"""The public Python interface.

Each member hands over to its feature, which it imports on first use so that a command loads only
what it needs.
"""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from gitmem import clock as system
from gitmem.clock import Clock
from gitmem.core.base import Base, find_root
from gitmem.core.session import Session
from gitmem.errors import Code, GitmemError, os_errors
from gitmem.model.changes import Progress, no_progress

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from gitmem.core.arguments import Names, PagePath, When
    from gitmem.core.session import Written
    from gitmem.features.backup import Backup
    from gitmem.features.check.validation import Checked
    from gitmem.features.cited.naming import Files
    from gitmem.features.conflicts import ConflictListing
    from gitmem.features.doctor.findings import Diagnosis
    from gitmem.features.episodes import Episodes
    from gitmem.features.erasing import Erased
    from gitmem.features.facts import Facts
    from gitmem.features.git_hooks.installing import Hooks
    from gitmem.features.history import Activity, Diff, Versions
    from gitmem.features.holds import Holds
    from gitmem.features.importing import Imported
    from gitmem.features.inbox.commands import Consolidated, Inbox, Swept
    from gitmem.features.jobs import Jobs
    from gitmem.features.journal import Journal
    from gitmem.features.lessons.commands import Lessons
    from gitmem.features.pages.reading import Document
    from gitmem.features.pages.writing import NewPage
    from gitmem.features.people import People
    from gitmem.features.pinned import Pinned
    from gitmem.features.proposals import Proposals
    from gitmem.features.recalling.turns import Recalled
    from gitmem.features.review.items import Review
    from gitmem.features.runs import ContextRuns, Told
    from gitmem.features.search import PageList, Reindexed, Where
    from gitmem.features.secrets import Secrets
    from gitmem.features.sections import Sections
    from gitmem.features.settings import Setting
    from gitmem.features.sources import Sources
    from gitmem.features.status import Status
    from gitmem.features.sync import Committed, RemoteInfo, Synced
    from gitmem.features.today import Today
    from gitmem.features.tokens import Tokens
    from gitmem.features.verbs.replies import Forgotten, Remembered
    from gitmem.model.problems import Problem
    from gitmem.recall.context import Context
    from gitmem.recall.graph import Graph
    from gitmem.recall.search import SearchResult
    from gitmem.recall.think import Thought

Folder = str | os.PathLike[str]


class KnowledgeBase:
    """A folder of Markdown pages in git, used as one caller.

    It follows the branch wherever another process moves it, and is safe to share between threads.
    `actor` is `human:NAME`, `agent:ID` or `guest`; by default, the operator. `user` puts an agent
    in private with that person, and `thread` names the conversation. `in_project` explains
    `project`.
    """

    _owns_base = True
    _left_out: Sequence[Problem] = ()
    """The files that `init` did not copy in."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @classmethod
    @os_errors()
    def open(
        cls,
        path: Folder | None = None,
        *,
        actor: str | None = None,
        user: str | None = None,
        thread: str | None = None,
        project: str | None = None,
        clock: Clock = system.now,
    ) -> Self:
        """Open the base at or above `path`; by default `GITMEM_DIR`, else the current folder."""
        return cls(Session(Base(find_root(path), clock), actor, user, thread, project))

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

        `from_` copies a folder's pages in, or restores a `backup`. Adopting a repository of source
        code needs `yes`.
        """
        from gitmem.features import init

        if from_ is not None and not Path(from_).expanduser().is_dir():
            raise GitmemError(Code.INVALID_ARGUMENT, f"{from_} is not a folder", "check the path")
        root = Path(path).expanduser().resolve()
        if from_ is not None:
            from gitmem.features.backup import is_backup, restore

            if is_backup(origin := Path(from_).expanduser()):
                return cls(Session(restore(origin, root, clock, progress), actor, user, thread))
        base = init.init(root, clock, progress, yes=yes, is_seeded=from_ is not None)
        kb = cls(Session(base, actor, user, thread))
        if from_ is not None:
            from gitmem.features.importing.running import import_

            operator = Session(base, None, None, None)
            kb._left_out = import_(operator, from_, pages_only=True, progress=progress).skipped
        return kb

    @classmethod
    @os_errors()
    def clone(
        cls,
        url: Folder,
        path: Folder,
        *,
        branch: str | None = None,
        actor: str | None = None,
        user: str | None = None,
        thread: str | None = None,
        clock: Clock = system.now,
        progress: Progress = no_progress,
    ) -> Self:
        """Copy a remote into a new folder, and index it. `branch` is as for `remote`."""
        from gitmem.features import init

        base = init.clone(
            os.fspath(url), Path(path).expanduser().resolve(), clock, progress, branch
        )
        return cls(Session(base, actor, user, thread))

    def acting_as(
        self,
        actor: str | None,
        *,
        user: str | None = None,
        thread: str | None = None,
        project: str | None = None,
    ) -> Self:
        """This base as another caller. It is cheap, and needs no closing."""
        self._session.require_operator("act as another caller")
        return self._sharing_base(Session(self._session.base, actor, user, thread, project))

    def in_project(self, project: str | None) -> Self:
        """This caller at work in a project, or with `None` in none. It needs no closing.

        Searches then leave other projects out, and what an agent stores is that project's.
        """
        return self._sharing_base(self._session.in_project(project))

    def in_folder(self, folder: Folder) -> Self:
        """As `in_project`, for the project of a folder, where cited files are then looked for."""
        session = self._session.in_project(self.project_of(folder))
        return self._sharing_base(session.working_in(os.path.abspath(os.path.expanduser(folder))))

    def project_of(self, folder: Folder = ".") -> str | None:
        """The project that a folder of this machine belongs to, such as `acme/atlas`."""
        from gitmem.git.project import project_of

        return project_of(folder, self.root) or None

    def _sharing_base(self, session: Session) -> Self:
        other = type(self)(session)
        other._owns_base = False
        return other

    @property
    def project(self) -> str | None:
        """The project that this caller works in."""
        return self._session.project or None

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
        return self._session.access.default_source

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

    # Remembering and forgetting

    def remember(
        self,
        text: str,
        *,
        rule: bool = False,
        everywhere: bool = False,
        replaces: PagePath | None = None,
        agent: str | None = None,
        project: str | None = None,
        cites: Files = None,
    ) -> Remembered:
        """Store a finding, or a `rule`, with no path or title. The same again stores nothing.

        It holds in the project, or `everywhere`. A rule is the caller's, or that of `agent`, and
        replaces the rules that it contradicts. The reply's `similar` is for you to judge. `cites`
        names the project's files that it is about, so that recall can tell when they move on.
        """
        from gitmem.features.verbs.remembering import remember

        session = self._session.in_project(project or self.project)
        return remember(
            session,
            text,
            rule=rule,
            everywhere=everywhere,
            replaces=replaces,
            agent=agent,
            cites=cites,
        )

    def forget(
        self, path_or_text: PagePath, *, project: str | None = None, message: str = ""
    ) -> Forgotten:
        """Take a page, note, fact or rule out of recall. `restore` undoes it.

        Text that fits several changes nothing: the reply lists them as `matches`.
        """
        from gitmem.features.verbs.forgetting import forget

        session = self._session.in_project(project or self.project)
        return forget(session, path_or_text, message=message)

    def review(self, *, limit: int = 200) -> Review:
        """What needs a person: proposals, conflicts, contradictions, stale pages and duplicates."""
        from gitmem.features.review.listing import review

        return review(self._session, limit)

    def settle(self, id: str, action: str, versions: Mapping[str, str] | None = None) -> Written:
        """Settle an item of `review` in one of its `ways`, unless its pages have changed since."""
        from gitmem.features.review.settling import settle

        return settle(self._session, id, action, versions or {})

    def erase(
        self,
        paths: PagePath | Sequence[PagePath] = (),
        *,
        text: str | None = None,
        message: str = "",
        dry_run: bool = False,
        yes: bool = False,
        progress: Progress = no_progress,
    ) -> Erased:
        """Destroy pages or a text in all of history. Other machines follow at their next sync.

        It cannot be undone, so it needs `yes`. `dry_run` only shows where they occur.
        """
        from gitmem.features.erasing import erase

        return erase(
            self._session, paths, text, message=message, dry_run=dry_run, yes=yes, progress=progress
        )

    # Writing pages

    def memoize(
        self,
        path: PagePath | None = None,
        text: str | bytes = "",
        *,
        title: str | None = None,
        tags: Names = None,
        meta: Mapping[str, Any] | None = None,
        supersedes: PagePath | Sequence[PagePath] | None = None,
        source: str | None = None,
        replace: bool = False,
        if_version: str | None = None,
        message: str = "",
        provenance: bool = True,
    ) -> Written:
        """Write a page. It overwrites only with `replace` or `if_version`.

        With no metadata, a person's text is stored byte for byte. An agent's gains `agent`, `trust`
        and `origin`, unless `provenance` is off; its trust is capped either way.
        """
        from gitmem.features.pages.writing import memoize

        return memoize(
            self._session,
            path,
            text,
            title=title,
            tags=tags,
            meta=meta,
            supersedes=supersedes,
            source=source,
            replace=replace,
            if_version=if_version,
            message=message,
            provenance=provenance,
        )

    def memoize_all(
        self,
        pages: Sequence[NewPage],
        *,
        source: str | None = None,
        replace: bool = False,
        if_version: str | None = None,
        message: str = "",
        provenance: bool = True,
    ) -> Written:
        """Write several pages of one repository in one commit, or none of them."""
        from gitmem.features.pages.writing import memoize_all

        return memoize_all(
            self._session,
            pages,
            source=source,
            replace=replace,
            if_version=if_version,
            message=message,
            provenance=provenance,
        )

    def append(
        self,
        path: PagePath,
        text: str,
        *,
        key: str = "",
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Add text to the end of a page. A daily note, or the journal, is made if need be.

        Appending again with the same `key` changes nothing, so that a retry is harmless.
        """
        from gitmem.features.pages.writing import append

        return append(self._session, path, text, key=key, source=source, message=message)

    def edit(
        self,
        path: PagePath,
        text: str,
        *,
        if_version: str | None = None,
        confirm: bool = False,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Replace the text of a page that exists. An operator needs `confirm` for the journal."""
        from gitmem.features.pages.writing import edit

        return edit(
            self._session,
            path,
            text,
            if_version=if_version,
            confirm=confirm,
            source=source,
            message=message,
        )

    def mv(
        self,
        path: PagePath,
        to: PagePath,
        *,
        if_version: str | None = None,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Move a page or a folder, and update the links to it in the same commit."""
        from gitmem.features.pages.writing import mv

        return mv(self._session, path, to, if_version=if_version, source=source, message=message)

    def rm(
        self,
        path: PagePath,
        *,
        recursive: bool = False,
        if_version: str | None = None,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Delete a page, or with `recursive` a folder. `restore` brings a page back."""
        from gitmem.features.pages.writing import rm

        return rm(
            self._session,
            path,
            recursive=recursive,
            if_version=if_version,
            source=source,
            message=message,
        )

    # Reading and finding

    def get(self, path: PagePath, *, at: When | None = None, source: str | None = None) -> Document:
        """A page as it is saved now, or as it was `at` a commit, a date or `3 days ago`."""
        from gitmem.features.pages.reading import get

        return get(self._session, path, at=at, source=source)

    def get_bytes(
        self, path: PagePath, *, at: When | None = None, source: str | None = None
    ) -> bytes:
        """The exact bytes of a page or an attachment."""
        from gitmem.features.pages.reading import get_bytes

        return get_bytes(self._session, path, at=at, source=source)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        at: When | None = None,
        status: str | None = "active",
        tags: Names = None,
        source: Names = None,
        where: Where = None,
        folder: PagePath | None = None,
        project: str | None = None,
        mode: str | None = None,
        explain: bool = False,
        prefix: bool = False,
    ) -> SearchResult:
        """The pages that best match any text. `mode` is hybrid by default where that is enabled.

        `prefix` is for search as you type: a last word that matches nothing is completed.
        """
        from gitmem.features.search import search

        return search(
            self._session,
            query,
            limit=limit,
            at=at,
            status=status,
            tags=tags,
            source=source,
            where=where,
            folder=folder,
            project=project,
            mode=mode,
            explain=explain,
            prefix=prefix,
        )

    def think(
        self,
        question: str,
        *,
        limit: int = 8,
        at: When | None = None,
        tags: Names = None,
        source: Names = None,
        mode: str | None = None,
    ) -> Thought:
        """Cited passages, and an answer from them if the machine's settings name a model."""
        from gitmem.features.search import think

        return think(
            self._session, question, limit=limit, at=at, tags=tags, source=source, mode=mode
        )

    def ls(
        self,
        folder: PagePath | None = None,
        *,
        at: When | None = None,
        status: str | None = "any",
        tags: Names = None,
        source: Names = None,
        where: Where = None,
        limit: int | None = None,
        offset: int = 0,
        one_level: bool = False,
    ) -> PageList:
        """The pages below a folder, in order of path: at any depth, unless `one_level`."""
        from gitmem.features.search import ls

        return ls(
            self._session,
            folder,
            at=at,
            status=status,
            tags=tags,
            source=source,
            where=where,
            limit=limit,
            offset=offset,
            one_level=one_level,
        )

    def graph(self, path: PagePath, *, at: When | None = None, source: str | None = None) -> Graph:
        """The pages that a page links to, and those that link to it."""
        from gitmem.features.search import graph

        return graph(self._session, path, at=at, source=source)

    def reindex(self, *, progress: Progress = no_progress) -> Reindexed:
        """Build every index again from its tree, and embed what hybrid search still lacks."""
        from gitmem.features.search import reindex

        return reindex(self._session, progress=progress)

    def recall(
        self,
        prompt: str = "",
        *,
        conversation: str | None = None,
        project: str | None = None,
        agent: str | None = None,
        mode: str | None = None,
        afresh: bool = False,
        preview: bool = False,
    ) -> Recalled:
        """What memory has for a prompt, which is often nothing. With none, what a start gets.

        A `conversation` gets its start with its first call, and each page once; `afresh` says that
        it has lost them. A `preview` is not recorded, and uses nothing up. With an `agent` and no
        conversation, it is made with that agent's rights.
        """
        from gitmem.features.recalling.turns import Turn, recall

        turn = Turn(
            prompt or "",
            conversation or "",
            project=project,
            agent=agent,
            mode=mode,
            afresh=afresh,
            preview=preview,
        )
        if preview and agent and not conversation:
            from gitmem.features.previewing import recall_of

            return recall_of(self._session, turn)
        return recall(self._session, turn)

    def told(self, conversation: str | None = None, *, limit: int = 100) -> Told:
        """What conversations on this machine were given and not given, newest turn first.

        An operator gets everyone's, a member their own. A prompt shows only to its own person.
        """
        from gitmem.features.runs import told

        return told(self._session, conversation, limit)

    def context(
        self,
        task: str | None = None,
        *,
        agent: str | None = None,
        project: str | None = None,
        max_bytes: int | None = None,
        top_k: int | None = None,
        total_bytes: int | None = None,
        at: When | None = None,
        mode: str | None = None,
        preview: bool = False,
    ) -> Context:
        """The block to put in a prompt: pinned text, lessons, then what bears on the task.

        `max_bytes` bounds that last part, and `total_bytes` the whole. A `preview` is not recorded,
        and with an `agent` it is made with that agent's rights.
        """
        from gitmem.features.context import context

        make: Callable[..., Context] = partial(context, preview=preview)
        if preview and agent:
            from gitmem.features.previewing import context_of

            make = context_of
        return make(
            self._session,
            task,
            agent=agent,
            project=project,
            max_bytes=max_bytes,
            top_k=top_k,
            total_bytes=total_bytes,
            at=at,
            mode=mode,
        )

    def context_runs(self, limit: int = 20) -> ContextRuns:
        """This machine's record of `recall` and `context`, newest first."""
        from gitmem.features.runs import context_runs

        return context_runs(self._session, limit)

    # History and lifecycle

    def history(
        self,
        path: PagePath | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
        source: str | None = None,
        person: str | None = None,
        actor: str | None = None,
        action: str | None = None,
        since: When | None = None,
    ) -> Versions:
        """Versions, newest first: of a page, across renames and supersession, or of everything."""
        from gitmem.features.history import history

        return history(
            self._session,
            path,
            limit=limit,
            offset=offset,
            source=source,
            person=person,
            actor=actor,
            action=action,
            since=since,
        )

    def diff(
        self,
        path: PagePath,
        old: When | None = None,
        new: When | None = None,
        *,
        source: str | None = None,
    ) -> Diff:
        """What changed between two commits or times. `new` is by default the latest version.

        `old` is by default the version before `new`, else the page that this one superseded.
        """
        from gitmem.features.history import diff

        return diff(self._session, path, old, new, source=source)

    def activity(self, days: int = 30) -> list[Activity]:
        """Commits to the shared repository, by day and by actor."""
        from gitmem.features.history import activity

        return activity(self._session, days)

    def retract(
        self,
        path: PagePath,
        *,
        if_version: str | None = None,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Mark a page as wrong. It leaves search, and any page that it superseded returns."""
        from gitmem.features.lifecycle import retract

        return retract(self._session, path, if_version=if_version, source=source, message=message)

    def pin(
        self,
        path: PagePath,
        *,
        if_version: str | None = None,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Vouch for a page: human trust, top importance, active, and exempt from the sweep."""
        from gitmem.features.lifecycle import pin

        return pin(self._session, path, if_version=if_version, source=source, message=message)

    def restore(
        self,
        path: PagePath,
        *,
        if_version: str | None = None,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Undo a retraction, an expiry or a deletion, also of a whole folder."""
        from gitmem.features.lifecycle import restore

        return restore(self._session, path, if_version=if_version, source=source, message=message)

    def revert(
        self,
        path: PagePath,
        when: When,
        *,
        change_only: bool = False,
        if_version: str | None = None,
        source: str | None = None,
        message: str = "",
    ) -> Written:
        """Bring back the bytes that a page had at a commit or a time, as a new commit.

        Its links follow the pages that have moved since. `change_only` instead undoes what the
        commit `when` did to the page, and keeps later changes.
        """
        from gitmem.features.reverting import revert

        return revert(
            self._session,
            path,
            when,
            change_only=change_only,
            if_version=if_version,
            source=source,
            message=message,
        )

    def import_(
        self,
        folder: str | os.PathLike[str],
        *,
        into: PagePath | None = None,
        project: str | None = None,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> Imported:
        """Bring in a file or a folder: pages and images, or what another tool has stored.

        What was edited or deleted here since an earlier import is left so. `project` takes the
        place of the one that they come from, and `""` is none.
        """
        from gitmem.features.importing.running import import_

        return import_(
            self._session, folder, into=into, project=project, dry_run=dry_run, progress=progress
        )

    # Sync and health

    def commit(self, *, progress: Progress = no_progress) -> Committed:
        """Commit the files that were edited by hand."""
        from gitmem.features.sync import commit

        return commit(self._session, progress=progress)

    def remote(
        self,
        url: str | os.PathLike[str] | None = None,
        *,
        unset: bool = False,
        branch: str | None = None,
    ) -> RemoteInfo:
        """Read or set the remote that the shared repository syncs with.

        With `branch`, the base is kept on that branch of the remote, and no other is touched.
        """
        from gitmem.features.sync import remote

        return remote(self._session, url, unset=unset, branch=branch)

    def sync(
        self,
        *,
        join: bool = False,
        adopt: bool = False,
        republish: bool = False,
        squash: bool = False,
    ) -> Synced:
        """Commit hand edits, then pull, merge and push each repository, and refresh the mounts.

        A hold or an unreachable remote raises, once all else has been synced. The options answer a
        hold: `join` merges an unrelated history; after a force-push `adopt` takes the remote's
        history and `republish` puts ours back; `squash` drops a secret from unpushed commits.
        """
        from gitmem.features.sync import sync

        return sync(self._session, join=join, adopt=adopt, republish=republish, squash=squash)

    def status(self) -> Status:
        """The state of sync, and all that waits for a person."""
        from gitmem.features.status import status

        return status(self._session)

    def settings(self) -> list[Setting]:
        """Every setting, with its value and where that comes from."""
        from gitmem.features.settings import settings

        return settings(self._session)

    def config(
        self,
        key: str,
        value: Any = None,
        *,
        local: bool = False,
        unset: bool = False,
        if_value: Any = None,
    ) -> Setting:
        """Read a setting, or set it: for all machines, or if `local`, for this one.

        Commands, URLs and keys are always kept on this machine. With `if_value`, a change is
        refused unless the setting still has that value.
        """
        from gitmem.features.settings import config

        return config(self._session, key, value, local=local, unset=unset, if_value=if_value)

    def conflicts(self, path: PagePath | None = None, *, details: bool = False) -> ConflictListing:
        """Every conflict copy, or those of one page.

        Texts and authors are given for one page, or with `details` for all.
        """
        from gitmem.features.conflicts import listing

        return listing(self._session, path, details=details)

    def resolve(
        self,
        path: PagePath,
        keep: str | None = None,
        *,
        text: str | bytes | None = None,
        if_version: str | None = None,
    ) -> Written:
        """Settle a clash: `keep` the `current` page, the `copy` or `both`, or give the `text`.

        `path` names one copy, or the page and so all its copies. `if_version` is the page's
        version as it was shown.
        """
        from gitmem.features.conflicts import resolve

        return resolve(self._session, path, keep, text, if_version)

    def check(
        self,
        paths: PagePath | Sequence[PagePath] = (),
        *,
        staged: bool = False,
        range: str | None = None,
        progress: Progress = no_progress,
    ) -> Checked:
        """Validate these files and folders, or all: as saved, or as `staged` in git.

        With a `range` such as `main..HEAD`, as at its end; each commit is searched for secrets.
        """
        from gitmem.features.check.validation import check_base

        return check_base(self._session, paths, staged=staged, commits=range, progress=progress)

    def backup(self, folder: Folder, *, progress: Progress = no_progress) -> Backup:
        """Write every repository into a folder as git bundles, which `init` restores from."""
        from gitmem.features.backup import backup

        return backup(self._session, folder, progress)

    def doctor(
        self, *, thorough: bool = False, offline: bool = False, progress: Progress = no_progress
    ) -> Diagnosis:
        """Check the base, repair what is safe to, and name the next step for the rest.

        `thorough` also reads every old version of every file. `offline` leaves remotes alone.
        """
        from gitmem.features.doctor.checkup import doctor

        return doctor(self._session, progress, thorough=thorough, offline=offline)

    # The inbox and the day

    def note(
        self,
        text: str,
        *,
        title: str | None = None,
        project: str | None = None,
        category: str | None = None,
        tags: Names = None,
        supersedes: PagePath | None = None,
        author: str | None = None,
    ) -> Written:
        """Drop a finding in the inbox. It is searchable at once, and filed by `consolidate`.

        `author` lets a person pass on an agent's note, which then has an agent's trust.
        """
        from gitmem.features.inbox.commands import add_note

        return add_note(
            self._session,
            text,
            title=title,
            project=project,
            category=category,
            tags=tags,
            supersedes=supersedes,
            author=author,
        )

    def consolidate(
        self, *, force: bool = False, if_paths: Sequence[str] | None = None
    ) -> Consolidated:
        """File the inbox in one commit, if it has reached its threshold or `force` is set.

        With `if_paths`, it is refused if it would file any other note.
        """
        from gitmem.features.inbox.commands import consolidate

        return consolidate(self._session, force, if_paths)

    def sweep(self, *, dry_run: bool = False, if_paths: Sequence[str] | None = None) -> Swept:
        """Expire what is repeated, routine or old in `knowledge/`. `restore` undoes it.

        With `if_paths`, as a dry run listed them, it is refused if any other page would expire.
        """
        from gitmem.features.inbox.commands import sweep

        return sweep(self._session, dry_run, if_paths=if_paths)

    def today(self, date: When | None = None) -> Today:
        """The roadmap's rows that are due or overdue, and the active projects."""
        from gitmem.features.today import today

        return today(self._session, date)

    # Groups of methods, such as `kb.fact.set`

    @property
    def inbox(self) -> Inbox:
        from gitmem.features.inbox.commands import Inbox

        return Inbox(self._session)

    @property
    def journal(self) -> Journal:
        from gitmem.features.journal import Journal

        return Journal(self._session)

    @property
    def lessons(self) -> Lessons:
        from gitmem.features.lessons.commands import Lessons

        return Lessons(self._session)

    @property
    def fact(self) -> Facts:
        from gitmem.features.facts import Facts

        return Facts(self._session)

    @property
    def pinned(self) -> Pinned:
        from gitmem.features.pinned import Pinned

        return Pinned(self._session)

    @property
    def episode(self) -> Episodes:
        from gitmem.features.episodes import Episodes

        return Episodes(self._session)

    @property
    def section(self) -> Sections:
        from gitmem.features.sections import Sections

        return Sections(self._session)

    @property
    def jobs(self) -> Jobs:
        from gitmem.features.jobs import Jobs

        return Jobs(self._session)

    @property
    def secrets(self) -> Secrets:
        from gitmem.features.secrets import Secrets

        return Secrets(self._session)

    @property
    def hooks(self) -> Hooks:
        from gitmem.features.git_hooks.installing import Hooks

        return Hooks(self._session)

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
    def person(self) -> People:
        from gitmem.features.people import People

        return People(self._session)

    @property
    def token(self) -> Tokens:
        from gitmem.features.tokens import Tokens

        return Tokens(self._session)
