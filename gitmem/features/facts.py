"""Facts: a value for a namespace, subject and predicate, on one readable page per subject."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from gitmem.checks.secrets import redact
from gitmem.core.arguments import Names, names
from gitmem.core.guard import SET_FACT
from gitmem.core.readable import readable_trees
from gitmem.core.session import Feature, Written
from gitmem.core.shown import changed_since_shown
from gitmem.errors import Code, GitmemError
from gitmem.model import fields, frontmatter, layout, projects
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import iso
from gitmem.model.draft import Draft, page_at, pages_in
from gitmem.model.entries import Node, outline, render, short_hash
from gitmem.model.facts import DETAILS, FactEntry, Value, read_fact
from gitmem.model.limits import QUERY_BYTES, human_size
from gitmem.model.page import Page
from gitmem.model.paths import (
    conflict_original,
    fold,
    folder_of,
    join,
    name_of,
    nfc,
    slug_of,
    slugify,
    unsafe_reason,
)
from gitmem.model.quoting import bounded, inline
from gitmem.model.sections import append_block
from gitmem.model.text import one_line, to_utf8

_NAME_CHARS = 200
_DEFAULT_NAMESPACE = "default"


@dataclass(frozen=True)
class Fact:
    namespace: str
    subject: str
    predicate: str
    value: str
    source: str | None
    note: str | None
    confidence: float | None
    tags: list[str]
    updated: str | None
    path: str
    contested: list[str]
    """Other values, set at about the same time by machines that had not yet synced."""
    project: str | None = None
    """The one project in which it holds, or `None` for all."""
    version: str = ""
    """Changes whenever this fact does, but not with the others on its page."""


@dataclass(frozen=True)
class FactName:
    namespace: str
    subject: str
    predicate: str
    """Empty for all of the subject's."""
    project: str = ""

    @classmethod
    def of(cls, namespace: str, subject: str, predicate: str, project: str = "") -> FactName:
        name = cls.of_subject(namespace, subject, project)
        return replace(name, predicate=_name_part(predicate, "the predicate"))

    @classmethod
    def of_subject(cls, namespace: str, subject: str, project: str = "") -> FactName:
        namespace = _name_part(namespace, "the namespace")
        return cls(namespace, _name_part(subject, "the subject"), "", project)

    def is_on(self, page: Page) -> bool:
        """Whether the page is about this subject, in this project or like it in none."""
        claimed = page.value("project")
        is_same = projects.is_of(claimed, self.project) if self.project else not claimed
        return is_same and _about(page) == (self.namespace, self.subject)

    def __str__(self) -> str:
        return f"{self.namespace} {self.subject} {self.predicate}".rstrip()


@dataclass(frozen=True)
class FactListing:
    facts: list[Fact]
    namespaces: list[str]
    """Of the facts listed."""


class Facts(Feature):
    """In a project, facts are that project's, and stand in for everyone's of the same name.

    With `if_version`, a change is refused unless the fact is still at that version; with `""`,
    unless there is no such fact.
    """

    def set(
        self,
        namespace: str,
        subject: str,
        predicate: str,
        value: str | float | None = "",
        *,
        source: str | None = None,
        note: str | None = None,
        confidence: float | None = None,
        tags: Names = None,
        if_version: str | None = None,
    ) -> Written:
        """Set a fact. Its former value stays in the page's history.

        While the value is the same, so are the details that are not given. `""` removes a `source`
        or a `note`.
        """
        session = self._session
        name = FactName.of(namespace, subject, predicate, session.project)
        details = fact_details(source, note, confidence, names(tags))
        text = _as_text(value)
        now = session.now()
        home = self._home(name, if_version)
        path = fact_path(session.tree(home), name)

        def plan(tree: Tree) -> tuple[ChangeSet, bool]:
            _require_version(tree, home, name, if_version)
            blanks = not text.strip() and any(old.value.strip() for old in _named(tree, name))
            return plan_fact_set(tree, name, text, details, now), blanks

        written, is_blanked = session.write_reporting(plan, home, path=path)
        if is_blanked and written.changed:
            notice = f"The fact's value is now empty. The one before is in the history of {path}."
            return replace(written, notices=[*written.notices, notice])
        return written

    def ls(self, namespace: str | None = None, subject: str | None = None) -> FactListing:
        """Every fact, or those of one namespace or subject."""
        return _listing(
            [
                replace(fact, path=tree.full(fact.path), version=_version(tree.prefix, fact))
                for tree in readable_trees(self._session)
                for fact in read_facts(tree, self._session.project)
                if fact.namespace == nfc(namespace or fact.namespace)
                and fact.subject == nfc(subject or fact.subject)
            ]
        )

    def search(self, query: str, namespace: str | None = None) -> FactListing:
        """The facts that hold the most of the query's words."""
        return _listing(find_facts(self.ls(namespace).facts, query))

    def rm(
        self, namespace: str, subject: str, predicate: str | None, *, if_version: str | None = None
    ) -> Written:
        """Remove a fact, or with `None` all of the subject's. They stay in the page's history."""
        if predicate is None:
            name = FactName.of_subject(namespace, subject, self._session.project)
        else:
            name = FactName.of(namespace, subject, predicate, self._session.project)
        home = self._home(name, if_version)

        def plan(tree: Tree) -> ChangeSet:
            _require_version(tree, home, name, if_version)
            return plan_fact_rm(tree, name)

        return self._session.write(plan, home)

    def _home(self, name: FactName, if_version: str | None) -> str:
        """A private fact that was listed is changed where it is, and so is never published."""
        for tree in readable_trees(self._session) if if_version else []:
            if any(_version(tree.prefix, fact) == if_version for fact in _named(tree, name)):
                return tree.prefix
        return self._session.caller.home


def _named(tree: Tree, name: FactName) -> list[Fact]:
    """The fact of that name in exactly that project, if there is one."""
    return [
        fact
        for fact in read_facts(tree, name.project)
        if (fact.namespace, fact.subject) == (name.namespace, name.subject)
        and fact.predicate == name.predicate
        and bool(fact.project) == bool(name.project)
    ]


def _version(prefix: str, fact: Fact) -> str:
    details = (fact.source, fact.note, fact.confidence, fact.tags, fact.contested, fact.project)
    return short_hash(prefix, fact.value, repr(details), size=12)


def _require_version(tree: Tree, prefix: str, name: FactName, expected: str | None) -> None:
    if expected is None:
        return
    actual = next((_version(prefix, fact) for fact in _named(tree, name)), "")
    what = f"the fact {inline(redact(str(name)))!r}"
    if actual and not expected:
        message = f"{what} is already set; nothing was changed"
        raise GitmemError(Code.ALREADY_EXISTS, message, "edit that one, or choose another name")
    if actual != expected:
        raise changed_since_shown(what)


def _name_part(text: str, what: str) -> str:
    return nfc(bounded(text, what, _NAME_CHARS))


def _as_text(value: str | float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _listing(facts: list[Fact]) -> FactListing:
    return FactListing(facts, sorted({fact.namespace for fact in facts}))


def read_facts(tree: Tree, project: str = "") -> list[Fact]:
    """Every fact on a live page, or those that hold in a project.

    Of a name that was written twice, the later counts.
    """
    facts = [
        _public(page, entry)
        for page in pages_in(tree, layout.FACTS)
        if page.value("status") not in ("retracted", "superseded", "expired")
        and not conflict_original(page.path)
        for _, _, entry in _entries(outline(page.body))
    ]
    facts.sort(key=lambda fact: fact.updated or "")
    if project:
        facts = [fact for fact in facts if projects.applies(fact.project or "", project)]
        facts.sort(key=lambda fact: fact.project is not None)
    named = {}
    for fact in facts:
        scope = "" if project else fold(fact.project or "")
        named[fact.namespace, fact.subject, fact.predicate, scope] = fact
    return [named[name] for name in sorted(named)]


def find_facts(facts: Sequence[Fact], query: str) -> list[Fact]:
    """The facts that hold the most of the query's words, or parts of words, best first."""
    if len(query.encode(errors="replace")) > QUERY_BYTES:
        message = f"the query is over the limit of {human_size(QUERY_BYTES)}"
        raise GitmemError(Code.TOO_LARGE, message, "give a few words")
    words = {word.strip("?!,.\"'") or word for word in fold(query).split()[:64]}

    def score(fact: Fact) -> int:
        parts = [fact.namespace, fact.subject, fact.predicate, fact.value, *fact.tags]
        text = fold(" ".join([*parts, fact.note or "", fact.source or ""]))
        return sum(len(word) for word in words if word in text)

    scored = [(score(fact), fact) for fact in facts]
    best = max((points for points, _ in scored), default=0)
    return [fact for points, fact in scored if points and points == best]


def fact_details(
    source: str | None, note: str | None, confidence: float | None, tags: Sequence[str]
) -> dict[str, str]:
    if confidence is not None and not 0 <= confidence <= 1:
        message = f"the confidence cannot be {confidence}; nothing was written"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "give a number from 0 to 1")
    listed = ", ".join(fields.as_list("tags", list(tags)))
    given = (source, note, None if confidence is None else str(confidence), listed or None)
    return {key: text for key, text in zip(DETAILS, given, strict=True) if text is not None}


def fact_path(tree: Tree, name: FactName) -> str:
    """The subject's page: the one that gitmem would make, unless a person made one."""
    top = layout.FACTS
    if name.project:
        top = join(layout.FACTS, "projects", projects.path_for(name.project))
    usual = f"{top}/{_file_name(name.namespace)}/{_file_name(name.subject)}.md"
    folders = (name.namespace, slugify(name.namespace), "")
    stems = (name.subject, slugify(name.subject))
    others = (join(layout.FACTS, folder, f"{stem}.md") for folder in folders for stem in stems)
    for path in dict.fromkeys([usual, *others]):
        page = None if unsafe_reason(path) else page_at(tree, path)
        if page and (path == usual or name.is_on(page)):
            return path
    return usual


def plan_fact_set(
    tree: Tree, name: FactName, value: str, details: dict[str, str], now: datetime
) -> ChangeSet:
    """Set a value, which supersedes the one before. The same again changes nothing."""
    given = tuple((key, text) for key, text in details.items() if text)
    removed = {key for key, text in details.items() if not text}
    entry = FactEntry(name.predicate, Value(iso(now), value), given)
    to_utf8(str(entry), "the fact")
    path = fact_path(tree, name)
    draft = Draft(tree)
    page = page_at(tree, path)
    if not page:
        meta = {"namespace": name.namespace, "subject": name.subject}
        if name.project:
            meta["project"] = name.project
        title = inline(f"{name.subject} ({name.namespace})", 500)
        draft.write(path, frontmatter.compose(meta, f"# {title}\n\n{entry}").encode())
    elif page.value("status") in ("retracted", "superseded", "expired"):
        message = f"{path} is {page.value('status')}, so the fact would not count; nothing was set"
        raise GitmemError(Code.INVALID_ARGUMENT, message, f"run `gitmem restore {path}` first")
    else:
        draft.set_body(path, _with_fact(page.body, entry, removed))
    return draft.changes(SET_FACT, f"Set the fact {name}")


def plan_fact_rm(tree: Tree, name: FactName) -> ChangeSet:
    """Remove it from every page of its subject, or an older value would take its place."""
    draft = Draft(tree)
    found = False
    for page in pages_in(tree, layout.FACTS):
        nodes = outline(page.body) if name.is_on(page) else []
        if _remove(nodes, name.predicate):
            found = True
            if any(node.children or node.level != 1 for node in nodes):
                draft.set_body(page.path, render(nodes))
            else:
                draft.write(page.path, None)
    if not found:
        raise GitmemError(
            Code.NOT_FOUND,
            f"there is no fact {inline(redact(str(name)))!r}; nothing was removed",
            "`gitmem fact ls` lists them",
        )
    return draft.changes("fact-rm", f"Remove the fact {name}")


def _with_fact(body: str, entry: FactEntry, removed: Collection[str]) -> str:
    nodes = outline(body)
    entries = list(_entries(nodes))
    same = [found for found in entries if found[2].predicate == entry.predicate]
    if not same:
        if not entries:
            return append_block(body, str(entry))
        siblings, place, _ = entries[-1]
        siblings.insert(place + 1, Node(str(entry), 0))
        return render(nodes)
    siblings, place, old = same[0]
    if len(same) == 1 and not old.rivals and old.value.text == entry.value.text:
        # Details that were not given again still describe this value.
        kept = {key: text for key, text in old.details if key not in removed}
        entry = replace(entry, details=tuple((kept | dict(entry.details)).items()))
        if entry.details == old.details:
            return body
    for others, other, _ in reversed(same[1:]):
        del others[other]
    siblings[place] = Node(str(replace(entry, below=old.below)), 0, siblings[place].gap)
    return render(nodes)


def _remove(nodes: list[Node], predicate: str) -> bool:
    same = [found for found in _entries(nodes) if predicate in ("", found[2].predicate)]
    for siblings, place, _ in reversed(same):
        gone = siblings.pop(place)
        if place < len(siblings):
            siblings[place].gap = max(siblings[place].gap, gone.gap)
    return bool(same)


def _entries(nodes: list[Node]) -> Iterator[tuple[list[Node], int, FactEntry]]:
    for place, node in enumerate(nodes):
        if node.level:
            yield from _entries(node.children)
        elif entry := read_fact(node):
            yield nodes, place, entry


def _about(page: Page) -> tuple[str, str]:
    folder = folder_of(page.path).partition("/")[2] or _DEFAULT_NAMESPACE
    subject = page.value("subject") or slug_of(name_of(page.path))
    return nfc(one_line(page.value("namespace") or folder)), nfc(one_line(subject))


def _public(page: Page, entry: FactEntry) -> Fact:
    details = dict(entry.details)
    confidence = fields.typed({"confidence": details.get("confidence")})["confidence"]
    return Fact(
        *_about(page),
        predicate=entry.predicate,
        value=entry.value.text,
        source=details.get("source"),
        note=details.get("note"),
        confidence=confidence if isinstance(confidence, float) else None,
        tags=fields.as_list("tags", details.get("tags")),
        updated=entry.value.time or None,
        path=page.path,
        contested=[rival.text for rival in sorted(entry.rivals)],
        project=page.value("project") or None,
    )


def _file_name(name: str) -> str:
    """`C++` and `C#` have one slug, so a name that is not its own slug gets its hash as well."""
    slug = slugify(redact(name))
    return slug if slug == name else f"{slug}-{short_hash(name, size=6)}".lstrip("-")
