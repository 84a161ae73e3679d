"""What every command shares: its options, its base, and its way of answering."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar

import click

from gitmem import origin
from gitmem.cli import output
from gitmem.model.projects import AUTO

if TYPE_CHECKING:
    from gitmem.knowledge_base import KnowledgeBase
    from gitmem.model.changes import Progress

T = TypeVar("T")
Maker = Callable[[Callable[..., None]], click.Command]


@dataclass
class Run:
    """One run of a command."""

    folder: str | None = None
    actor: str | None = None
    user: str | None = None
    thread: str | None = None
    json: bool = False
    id: str = ""
    """The same in the daemon and here, if both come to run the command."""
    shows_unasked_work: ClassVar[bool] = True

    @cached_property
    def kb(self) -> KnowledgeBase:
        """The base, opened on first use and closed when the command ends."""
        from gitmem.cli.progress import showing_unasked_work

        root = click.get_current_context().find_root()
        if self.shows_unasked_work and not self.json:
            root.with_resource(showing_unasked_work())
        kb = self.open(self.folder, actor=self.actor, user=self.user, thread=self.thread)
        return root.with_resource(kb)

    def open(self, start: str | None, **caller: Any) -> KnowledgeBase:
        """The base at or above a folder, which the caller closes."""
        from gitmem.knowledge_base import KnowledgeBase

        return KnowledgeBase.open(start, **caller)

    def project_here(self, given: str | None) -> str | None:
        """What a `--project` option means: by default, the project of the current folder."""
        if given is not None and given != AUTO:
            return given
        return self.kb.project_of(origin.path())

    def show(self, result: T, for_people: Callable[[T], None]) -> None:
        """Print a dataclass or a dict as one JSON object, or let `for_people` print it."""
        if self.json:
            output.print_json(result)
        else:
            for_people(result)

    def fail(self) -> NoReturn:
        """Exit with 1, having shown why."""
        raise click.exceptions.Exit(1)

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """A bar on the terminal, which appears only once the work has proved long."""
        from gitmem.cli.progress import progress_bar

        with progress_bar(enabled=sys.stderr.isatty() and not self.json) as report:
            yield report


def command(name: str, example: str, parent: click.Group | None = None) -> Maker:
    """Make a command of a function that takes a `Run` first. Its docstring is its help."""

    def make(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def call(**values: Any) -> None:
            function(click.get_current_context().ensure_object(Run), **values)

        lines = "".join(f"\n  {line}" for line in example.split("\n"))
        made = click.command(name, epilog=f"\b\nExample:{lines}")(call)
        own = {flag for parameter in made.params for flag in parameter.opts}
        made.params += [
            option for option in shared_options(hidden=True) if option.opts[0] not in own
        ]
        if parent:
            parent.add_command(made)
        return made

    return make


def group(name: str, help: str, example: str) -> click.Group:
    epilog = f"\b\nExample:\n  {example}"
    return click.Group(name, help=help, epilog=epilog, params=shared_options(hidden=True))


def shared_options(*, hidden: bool) -> list[click.Parameter]:
    """They work before the command's name and after it."""

    def keep(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value:
            setattr(context.ensure_object(Run), (option.name or "").removeprefix("run_"), value)
        if value and option.name == "run_folder":
            output.named_base.set(value)

    def option(flag: str, field: str, **details: Any) -> click.Option:
        return click.Option([flag, f"run_{field}"], expose_value=False, callback=keep, **details)

    folder = click.Path(file_okay=False)
    return [
        option("-C", "folder", type=folder, metavar="DIR", hidden=hidden, help="The base to use."),
        option(
            "--as",
            "actor",
            type=TEXT,
            metavar="ACTOR",
            hidden=hidden,
            help="human:NAME, agent:ID or guest.",
        ),
        option(
            "--user",
            "user",
            type=TEXT,
            hidden=hidden,
            help="Let the agent use this person's private source.",
        ),
        option("--thread", "thread", type=TEXT, hidden=hidden, help="Name the conversation."),
        option("--json", "json", is_flag=True, help="Print one JSON object."),
    ]


class _Text(click.types.StringParamType):
    """An argument read as UTF-8, also under an ASCII locale."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return os.fsencode(value).decode(errors="surrogateescape")
        except UnicodeEncodeError:
            return value


class _PagePath(_Text):
    name = "path"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """A Windows shell completes a path with backslashes."""
        return super().convert(value, param, ctx).replace(os.sep, "/")

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[Any]:
        from click.shell_completion import CompletionItem

        from gitmem.errors import GitmemError

        try:
            with ctx.scope():
                pages = ctx.ensure_object(Run).kb.ls(incomplete.rpartition("/")[0]).pages
        except GitmemError:
            return []
        return [CompletionItem(page.path) for page in pages if page.path.startswith(incomplete)]


TEXT = _Text()
"""The type of every argument and option that holds a person's words."""
PAGE = _PagePath()
"""The type of a path within the base. The shell completes it."""
