"""Editing, replacing and forgetting one belief, unless it has changed since it was shown."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from gitmem.checks.secrets import redact
from gitmem.core.retractions import FORGET, REMEMBER
from gitmem.core.session import Session, Written, in_one_view
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.learned.beliefs import Belief, Kind, beliefs_in
from gitmem.features.lessons.rules import RULE_CHARS, retire, rule_of
from gitmem.features.lessons.signals import TEXT_CHARS
from gitmem.features.verbs.naming import new_page, retitled, title_of
from gitmem.features.verbs.remembering import FINDING_CHARS
from gitmem.model import forgotten, frontmatter, layout, projects, rules
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.dates import iso
from gitmem.model.draft import Draft
from gitmem.model.facts import Value
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import clean_path, folder_of, is_page, is_under, join, printable
from gitmem.model.quoting import bounded, inline, required
from gitmem.model.text import to_utf8, unix_lines
from gitmem.recall.lifecycle import ACTIVE

_LINE_CHARS = {Kind.RULE: RULE_CHARS, Kind.LESSON: RULE_CHARS, Kind.FEEDBACK: TEXT_CHARS}
"""The kinds that are one line, and how long it may be."""


@dataclass(frozen=True)
class _Correction:
    """One belief, within a plan. Each step returns the path that the reply should name."""

    session: Session
    prefix: str
    draft: Draft
    page: Page
    belief: Belief

    def edit(self, text: str) -> str:
        belief, path = self.belief, self.page.path
        if text == belief.text:
            return path
        if belief.fact:
            self._set_value(text, belief.fact.details)
        elif belief.lesson:
            self._reword_lesson(text)
        else:
            return self._set_body(text)
        return path

    def replace(self, text: str) -> str:
        if self.belief.fact:
            # Its source and note described the old value.
            self._set_value(text, ())
            return self.page.path
        if self.belief.kind in _LINE_CHARS:
            return self._replace_by_rule(text)
        return self._supersede(text)

    def forget(self) -> str:
        path = self.page.path
        if entry := self.belief.entry:
            forgotten.take_out(self.draft, entry, self.page.value("project"))
            return entry.forgotten_path
        if self.belief.kind is Kind.FEEDBACK:
            self.draft.write(path, None)
        else:
            self._set_key("status", "retracted")
        return path

    def _set_key(self, key: str, value: str) -> None:
        data = self.draft.read(self.page.path) or b""
        self.draft.write(self.page.path, frontmatter.update(data, {key: value}))

    def _set_body(self, text: str) -> str:
        """A title or a file name that was made from the old words would go on telling them."""
        path = self.page.path
        old, new = title_of(self.belief.text), title_of(redact(text))
        self.draft.set_body(path, f"{text}\n")
        if self.page.value("title") == old:
            self._set_key("title", new)
        renamed = retitled(path, old, new)
        if self.draft.read(renamed) is not None:
            return path
        self.draft.move(path, renamed, self.draft.read(path) or b"")
        return renamed

    def _set_value(self, text: str, details: tuple[tuple[str, str], ...]) -> None:
        fact, entry = self.belief.fact, self.belief.entry
        assert fact and entry
        value = Value(iso(self.session.now()), text)
        new = replace(fact, value=value, details=details, rivals=frozenset())
        forgotten.rewrite(self.draft, entry, str(new))

    def _reword_lesson(self, text: str) -> None:
        lesson, entry = self.belief.lesson, self.belief.entry
        assert lesson and entry
        forgotten.rewrite(self.draft, entry, str(replace(lesson, text=text)))

    def _replace_by_rule(self, text: str) -> str:
        """The new rule is a person's word, for the same agent and project."""
        old = self.page.path
        folder = rules.rules_folder(_agent_of(old), by_person=True)
        keys = {"type": "rule", "project": self.page.value("project") or None}
        path, data = new_page(self.session, self.draft, folder, text, keys)
        self.draft.write(path, data)
        if self.belief.entry:
            forgotten.rewrite(self.draft, self.belief.entry, "")
        elif self.belief.kind is Kind.FEEDBACK:
            self.draft.write(old, None)
        else:
            retire(self.draft, rule_of(self.page), path)
        return path

    def _supersede(self, text: str) -> str:
        """The new page goes to the same source, so that it has the same readers."""
        old, project = self.page.path, self.page.value("project")
        folder = projects.folder_for(project) if project else layout.REMEMBERED
        source_of = self.session.access.source_of
        if source_of(join(self.prefix, folder, "page.md")) != source_of(join(self.prefix, old)):
            folder = folder_of(old)
        keys = {"project": project or None, "supersedes": join(self.prefix, old)}
        path, data = new_page(self.session, self.draft, folder, text, keys)
        self.draft.write(path, data)
        return path


@in_one_view
def edit(session: Session, path: str, version: str, text: str) -> Written:
    """Change its words, and nothing else about it."""
    corpus = session.corpus(only=[path])
    row = corpus.row(path)
    if row is not None and corpus.view.column("finding")[row]:
        # The digest repeats a filed note's words, and drops them only once it is superseded.
        return supersede(session, path, version, text)
    return _correct(session, path, version, "edit", lambda one: one.edit(_checked(text, one)))


@in_one_view
def supersede(session: Session, path: str, version: str, text: str) -> Written:
    """Put the caller's own word in its place."""
    return _correct(session, path, version, REMEMBER, lambda one: one.replace(_checked(text, one)))


@in_one_view
def forget(session: Session, path: str, version: str) -> Written:
    """`restore`, with the reply's path, undoes it."""
    return _correct(session, path, version, FORGET, _Correction.forget)


def _correct(
    session: Session, given: str, version: str, action: str, step: Callable[[_Correction], str]
) -> Written:
    if session.caller.is_agent:
        hint = "use `remember` and `forget`"
        raise GitmemError(Code.FORBIDDEN, "only a person may correct what was learned", hint)
    path = clean_path(session.path(given))
    prefix, inner = split(path)

    def plan(tree: Tree) -> tuple[ChangeSet, str]:
        data = tree.read(inner) or b""
        beliefs = beliefs_in(inner, data) if is_page(inner) else []
        belief = next((one for one in beliefs if one.version == version), None)
        if belief is None or not _is_active(session, path):
            raise GitmemError(
                Code.VERSION_MISMATCH,
                f"{printable(path)} has changed since it was shown; nothing was changed",
                "list it again, and make the change on that",
            )
        draft = Draft(tree)
        result = step(_Correction(session, prefix, draft, parse_page(inner, data), belief))
        verb = "Replace" if action == REMEMBER else action.capitalize()
        return draft.changes(action, f"{verb}: {title_of(redact(belief.words))}"), result

    written, result = session.write_reporting(plan, prefix, path=inner)
    if written.proposal:
        return written
    entry = session.base.make_store(prefix).repository.entry(written.commit, result)
    return replace(written, path=join(prefix, result), version=entry and entry.blob)


def _is_active(session: Session, path: str) -> bool:
    """A page keeps its version when another supersedes it."""
    corpus = session.corpus(only=[path])
    row = corpus.row(path)
    return row is not None and bool(corpus.status[row] == ACTIVE)


def _checked(text: str, correction: _Correction) -> str:
    to_utf8(text)
    if most := _LINE_CHARS.get(correction.belief.kind):
        return inline(bounded(text, f"a {correction.belief.kind}", most), 2 * most)
    if len(text) > FINDING_CHARS:
        message = f"the text is past the limit of {FINDING_CHARS:,} characters; nothing was written"
        raise GitmemError(Code.TOO_LARGE, message, "shorten it, or edit the page")
    return required(unix_lines(text), "the new text").strip()


def _agent_of(path: str) -> str | None:
    signals = join(layout.SIGNALS, layout.AGENTS)
    if is_under(path, signals):
        return path.removeprefix(f"{signals}/").partition("/")[0]
    return rules.agent_of(path)
