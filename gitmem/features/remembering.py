"""The facade's memory features. Each is imported when it is first used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.core.arguments import Names, PagePath, When, names, when_text
from gitmem.core.session import Feature, Written

if TYPE_CHECKING:
    from gitmem.features.episodes import Episodes
    from gitmem.features.facts import Facts
    from gitmem.features.inbox.commands import Consolidated, Inbox, Swept
    from gitmem.features.jobs import Jobs
    from gitmem.features.journal import Journal
    from gitmem.features.lessons.commands import Lessons
    from gitmem.features.pinned import Pinned
    from gitmem.features.sections import Sections
    from gitmem.features.today import Today


class Remembering(Feature):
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

        options = {"title": title, "project": project, "category": category, "tags": names(tags)}
        return add_note(self._session, text, author, self._session.path(supersedes or ""), options)

    def consolidate(self, *, force: bool = False) -> Consolidated:
        """File the inbox in one commit, if it has reached its threshold or `force` is set."""
        from gitmem.features.inbox.commands import consolidate

        return consolidate(self._session, force)

    def sweep(self, *, dry_run: bool = False) -> Swept:
        """Expire what is repeated, routine or old in `knowledge/`. `restore` undoes it."""
        from gitmem.features.inbox.commands import sweep

        return sweep(self._session, dry_run)

    def today(self, date: When | None = None) -> Today:
        """The roadmap's rows that are due or overdue, and the active projects."""
        from gitmem.features.today import today

        return today(self._session, when_text(date) if date else None)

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
