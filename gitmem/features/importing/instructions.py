"""What a person wrote for their coding agent: `CLAUDE.md`, `AGENTS.md` and Claude Code's rules.

Such a file is too long to give in every conversation. So each section becomes a page, which is
recalled when it bears on a prompt, and only a few outright orders also become rules.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gitmem.checks.secrets import redact
from gitmem.features.importing.files import File
from gitmem.features.importing.orders import orders_in
from gitmem.features.importing.pages import content_of
from gitmem.features.importing.reading import EMPTY, Found, Pages, Reading
from gitmem.features.verbs.naming import title_of
from gitmem.git.project import project_of
from gitmem.model import frontmatter, layout, projects, rules
from gitmem.model.entries import short_hash
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, join, printable, slugify
from gitmem.model.quoting import inline
from gitmem.model.sections import split_sections

FOLDER = "instructions"
MOST_RULES = 12
"""For one project in one import."""
REFERENCES = "@file references, which are not followed"

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md")
_PERSONAL = ("CLAUDE.local.md", "AGENTS.override.md")
TOOL_FOLDERS = (".claude", ".codex", ".cursor")
_DEEPEST_CUT = 3
_REFERENCE = re.compile(r"^@\S+[ \t]*$", re.MULTILINE)
_ANY_REFERENCE = re.compile(r"(?<!\S)@[\w~./-]+\.md\b")


@dataclass(frozen=True)
class Instructions:
    body: str
    always: bool = True
    """Its tool gives it in every conversation."""
    globs: Sequence[str] = ()
    """The files that it is about."""
    description: str = ""


def recognises(file: File) -> bool:
    is_rule = is_page(file.name) and is_in_rules(file, ".claude")
    return not file.members and (_name_of(file) in _NAMES or is_rule)


def is_personal(file: File) -> bool:
    """Its tool's custom is to keep it out of git."""
    return _name_of(file) in _PERSONAL


def _name_of(file: File) -> str:
    """`CLAUDE.MD` works on Windows and macOS. `agents.md` is as likely a page about agents."""
    return file.path.stem + file.path.suffix.lower()


def is_in_rules(file: File, tool_folder: str) -> bool:
    return any(folder.parts[-2:] == (tool_folder, "rules") for folder in file.path.parents)


def read(file: File, reading: Reading) -> Iterator[Found]:
    page = parse_page(file.name, content_of(file, file.name))
    return pages_of(Instructions(page.body, globs=page.values("paths")), file, reading)


def pages_of(written: Instructions, file: File, reading: Reading) -> Iterator[Pages]:
    holder = _holder(file.path)
    is_users_own = holder == Path.home().resolve()
    top = _top(holder, reading.origin)
    project = reading.project
    if project is None:
        project = "" if is_users_own else project_of(holder, reading.base)
    globs = list(written.globs)
    if holder != top and not globs:
        globs = [printable(holder.relative_to(top).as_posix()) + "/"]
    source = printable(file.path.relative_to(top).as_posix())
    scope = projects.path_for(
        project or f"everywhere/{'' if is_users_own else top.name}".strip("/")
    )
    place = join(scope, f"{slugify(source)}-{short_hash(source, size=4)}")
    home = reading.into or FOLDER
    if reading.agent and not reading.into and (is_users_own or is_personal(file)):
        home = join(layout.AGENTS, reading.agent, FOLDER)
    folder = join(home, place)
    rules_folder = join(rules.rules_folder(reading.agent, by_person=True), "imported", place)
    keys = {"project": project or None, "trust": "human", "origin": "ingested", "file": source}

    files: dict[str, bytes] = {}
    reading.passed_over[REFERENCES] += len(_ANY_REFERENCE.findall(written.body))
    for headings, text in _sections(written.body):
        title = inline(": ".join(headings) or written.description or source)
        meta = {"title": title, "type": "instructions", "summary": written.description or None}
        if globs:
            text = f"Applies to {', '.join(f'`{glob}`' for glob in globs)}.\n\n{text}"
        path = _free_path(folder, slugify(redact(title)) or "section", files)
        files[path] = frontmatter.compose(meta | keys, text + "\n").encode()
        if written.always and not globs:
            for order in _within_allowance(orders_in(text, headings), project, reading):
                name = f"{slugify(redact(order), 40)}-{short_hash(order)}.md"
                meta = {"title": title_of(order), "type": "rule"}
                rule = frontmatter.compose(meta | keys, order + "\n")
                files[join(rules_folder, name)] = rule.encode()
    if files:
        reading.tell(
            f"Instructions hold {projects.scope_name(project)}. Each section is given when it "
            f"bears on a prompt, and up to {MOST_RULES} outright orders become rules, which "
            "`gitmem lessons ls` lists."
        )
    else:
        reading.passed_over[EMPTY] += 1
    yield Pages(files, (folder, rules_folder))


def _holder(path: Path) -> Path:
    """The folder that the file speaks about."""
    for folder in path.parents:
        inner = path.relative_to(folder).parts
        if folder.name in TOOL_FOLDERS and (len(inner) == 1 or inner[0] == "rules"):
            return folder.parent
    return path.parent


def _top(holder: Path, origin: Path) -> Path:
    """The top of its repository, so that a file gets one place however it is named for import."""
    for folder in (holder, *holder.parents):
        if (folder / ".git").exists():
            return folder
    return origin if holder.is_relative_to(origin) else holder


def _sections(body: str) -> Iterator[tuple[list[str], str]]:
    """Each section that says something, with the headings above it. The file's title is not one."""
    sections = split_sections(body, _DEEPEST_CUT)
    has_title = sum(section.level == 1 for section in sections) == 1
    above: dict[int, str] = {}
    for section in sections:
        above = {level: title for level, title in above.items() if level < section.level}
        above[section.level] = section.title
        headings = [title for level, title in above.items() if level > has_title and title]
        if _REFERENCE.sub("", section.content).strip():
            yield headings, str(section).strip("\n")
        elif section.level > has_title and len(section.title.split()) > 3:
            yield headings, section.head.strip("\n")  # Some write a whole rule as a heading.


def _free_path(folder: str, name: str, taken: dict[str, bytes]) -> str:
    path = join(folder, f"{name}.md")
    if path in taken:
        return join(folder, f"{name}-{len(taken)}.md")
    return path


def _within_allowance(orders: list[str], project: str, reading: Reading) -> list[str]:
    allowed = orders[: MOST_RULES - reading.rules_made[project]]
    reading.rules_made[project] += len(allowed)
    return allowed
