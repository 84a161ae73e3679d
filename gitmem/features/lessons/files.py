"""The files that lessons are kept in: one for all agents and one for each, in each project."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from gitmem.model import frontmatter, layout, rules
from gitmem.model.changes import Tree
from gitmem.model.draft import Draft, body_at, page_at, page_paths
from gitmem.model.entries import Node, outline, render
from gitmem.model.lessons import LessonEntry, read_lesson
from gitmem.model.page import Page
from gitmem.model.quoting import inline
from gitmem.model.sections import append_block


@dataclass(frozen=True)
class Lesson:
    text: str
    evidence: float
    kind: str
    provisional: bool
    src: str
    conf: str
    date: str | None
    last: str | None
    agent: str | None
    """The one agent that it reaches, or `None` for all."""
    path: str
    project: str = ""
    """The one project in which it holds, or `""` for everywhere."""
    by_person: bool = False
    """A person wrote or approved it. Otherwise an agent or a model only reported it."""


@dataclass(frozen=True)
class LessonStore:
    """Whom one file of lessons is for, and where."""

    agent: str | None
    project: str = ""

    @property
    def path(self) -> str:
        return rules.lessons_path(self.agent, self.project)


def stores(tree: Tree) -> list[LessonStore]:
    """Every file of lessons. The one for all agents everywhere is first, even if it is absent."""
    found = {layout.LESSONS: LessonStore(None)}
    for path in filter(rules.is_lessons, page_paths(tree, layout.POLICIES)):
        store = LessonStore(rules.agent_of(path))
        if store.path != path and (page := page_at(tree, path)):
            store = LessonStore(store.agent, page.value("project"))
        if store.path == path:
            found[path] = store
    return list(found.values())


def is_live(page: Page | None) -> bool:
    return page is not None and page.value("status") not in ("retracted", "superseded", "expired")


def read_lessons(tree: Tree, agent: str | None, project: str = "") -> list[Lesson]:
    """The lessons in one file."""
    file = LessonFile(tree, agent, project)
    return [
        Lesson(
            text=entry.text,
            evidence=entry.evidence,
            kind=entry.kind,
            provisional=entry.provisional,
            src=entry.src,
            conf=entry.conf,
            date=entry.date or None,
            last=entry.last or None,
            agent=agent,
            path=file.path,
            project=project,
            by_person=file.is_persons(entry),
        )
        for entry in file.lessons.values()
    ]


class LessonFile:
    """A lessons file being edited. Lessons that are not touched keep their bytes."""

    def __init__(self, tree: Tree, agent: str | None, project: str = "") -> None:
        self.agent = agent
        self.project = project
        self.path = rules.lessons_path(agent, project)
        page = page_at(tree, self.path)
        # What an agent reports about itself must not gain a person's trust by lying in policies/.
        trust = "agent" if agent else None
        self._header = frontmatter.compose({"trust": trust, "project": project or None}, "")
        self._header_bytes = len(self._header.encode())
        if page:
            self._header_bytes = len(page.text.content.encode()) - len(page.body.encode())
        self._nodes = outline(body_at(tree, self.path))
        self._is_changed = False
        self._places: list[tuple[list[Node], Node]] = []
        self.lessons: dict[int, LessonEntry] = {}
        for siblings, node in _bullets(self._nodes, inside=False):
            if lesson := read_lesson(node):
                self.lessons[len(self._places)] = lesson
                self._places.append((siblings, node))

    @property
    def size(self) -> int:
        return self._header_bytes + len(render(self._nodes).encode())

    def size_of(self, number: int) -> int:
        return len(self.text_of(number).encode())

    def is_persons(self, lesson: LessonEntry) -> bool:
        """Whether a person wrote or approved the lesson.

        Nothing else enters the file for all agents. In one agent's file it has a comment that says
        so, or it was typed in by hand and has none of the dates that folding adds.
        """
        if lesson.is_models:
            return False
        return not self.agent or lesson.is_persons or not (lesson.last or lesson.units)

    def text_of(self, number: int) -> str:
        """The lesson's lines as they stand in the file."""
        return self._places[number][1].text

    def put(self, number: int, lesson: LessonEntry) -> None:
        if lesson == self.lessons[number]:
            return
        node = self._places[number][1]
        node.line = " " * node.rank + str(lesson)
        node.children = []
        self.lessons[number] = lesson
        self._is_changed = True

    def add(self, lesson: LessonEntry) -> int:
        """Put a lesson at the end of the list, and return its number."""
        siblings = self._section().children
        place = next((i for i, node in enumerate(siblings) if node.level), len(siblings))
        starts_list = not (place and siblings[place - 1].is_bullet)
        node = Node(str(lesson), 0, "\n" if starts_list else "")
        siblings.insert(place, node)
        number = len(self._places)
        self._places.append((siblings, node))
        self.lessons[number] = lesson
        self._is_changed = True
        return number

    def remove(self, number: int) -> None:
        siblings, node = self._places[number]
        place = next(i for i, other in enumerate(siblings) if other is node)
        del siblings[place]
        del self.lessons[number]
        if place < len(siblings):
            siblings[place].gap = max(siblings[place].gap, node.gap)
        self._is_changed = True

    def save(self, draft: Draft) -> None:
        if self._is_changed:
            if draft.read(self.path) is None:
                draft.write(self.path, self._header.encode())
            draft.set_body(self.path, render(self._nodes))

    def _section(self) -> Node:
        everything = (node for top in self._nodes for node in (top, *top.walk()))
        if section := next(filter(_is_section, everything), None):
            return section
        title = f"# Lessons for {self.agent or 'all agents'}"
        if self.project:
            title += f" in {inline(self.project)}"
        self._nodes = outline(append_block(render(self._nodes) or title + "\n", "## Lessons"))
        return self._section()


def _is_section(node: Node) -> bool:
    return node.level == 2 and node.line.strip("#: \t\n\xa0").lower() == "lessons"


def _bullets(nodes: list[Node], *, inside: bool) -> Iterator[tuple[list[Node], Node]]:
    for node in nodes:
        if node.level:
            yield from _bullets(node.children, inside=inside or _is_section(node))
        elif inside:
            yield nodes, node
