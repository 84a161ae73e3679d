"""The stores of lessons: one for all agents, and one for each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gitmem.model import frontmatter, layout
from gitmem.model.changes import Tree
from gitmem.model.draft import Draft, body_at, page_at, page_paths
from gitmem.model.entries import Node, outline, render
from gitmem.model.fence import fence
from gitmem.model.lessons import LessonEntry, read_lesson
from gitmem.model.sections import append_block

_AGENT_STORE = re.compile(rf"{layout.POLICIES}/agents/([^/]+)/lessons\.md")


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


def store_path(agent: str | None) -> str:
    return layout.agent_lessons(agent) if agent else layout.LESSONS


def stores(tree: Tree) -> list[str | None]:
    """The agents that have a store, after `None` for the store of all."""
    paths = page_paths(tree, f"{layout.POLICIES}/agents")
    return [None, *(found[1] for path in paths if (found := _AGENT_STORE.fullmatch(path)))]


def read_lessons(tree: Tree, agent: str | None) -> list[Lesson]:
    """The lessons of one store."""
    path = store_path(agent)
    return [
        Lesson(
            *(entry.text, entry.evidence, entry.kind, entry.provisional, entry.src, entry.conf),
            *(entry.date or None, entry.last or None, agent, path),
        )
        for entry in LessonFile(tree, agent).lessons.values()
    ]


def render_lessons(tree: Tree, agent: str | None, *, root: str = "") -> str:
    """The active lessons for all and for this agent, fenced for a prompt. `""` if there are none.

    `root` is the folder of a private source, with its slash, to name in the fences.
    """
    blocks = []
    for owner in dict.fromkeys([None, agent]):
        page = page_at(tree, store_path(owner))
        is_live = page and page.value("status") not in ("retracted", "superseded", "expired")
        lessons = read_lessons(tree, owner) if is_live else []
        if lines := [f"- {lesson.text}" for lesson in lessons if not lesson.provisional]:
            blocks.append(fence("lessons", root + store_path(owner), "\n".join(lines)))
    return "\n\n".join(blocks)


class LessonFile:
    """A lessons file being edited. Lessons that are not touched keep their bytes."""

    def __init__(self, tree: Tree, agent: str | None) -> None:
        self.agent = agent
        self.path = store_path(agent)
        page = page_at(tree, self.path)
        # What an agent reports about itself must not gain a person's trust by lying in policies/.
        self._header = frontmatter.compose({"trust": "agent"} if agent else {}, "")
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
        return len(self._places[number][1].text.encode())

    def put(self, number: int, lesson: LessonEntry) -> None:
        if lesson != self.lessons[number]:
            node = self._places[number][1]
            node.line, node.children = " " * node.rank + str(lesson), []
            self.lessons[number], self._is_changed = lesson, True

    def add(self, lesson: LessonEntry) -> int:
        siblings = self._section().children
        place = next((i for i, node in enumerate(siblings) if node.level), len(siblings))
        node = Node(str(lesson), 0, "" if place and siblings[place - 1].is_bullet else "\n")
        siblings.insert(place, node)
        self.lessons[len(self._places)], self._is_changed = lesson, True
        self._places.append((siblings, node))
        return len(self._places) - 1

    def remove(self, number: int) -> None:
        siblings, node = self._places[number]
        place = next(i for i, other in enumerate(siblings) if other is node)
        del siblings[place], self.lessons[number]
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
        title = f"# Lessons for {self.agent or 'all agents'}\n"
        self._nodes = outline(append_block(render(self._nodes) or title, "## Lessons"))
        return self._section()


def _is_section(node: Node) -> bool:
    return node.level == 2 and node.line.strip("#: \t\n\xa0").lower() == "lessons"


def _bullets(nodes: list[Node], *, inside: bool) -> Iterator[tuple[list[Node], Node]]:
    for node in nodes:
        if node.level:
            yield from _bullets(node.children, inside=inside or _is_section(node))
        elif inside:
            yield nodes, node
