"""`remember`: storing a finding or a rule, once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gitmem.core.arguments import PagePath
from gitmem.core.lookup import Lookup
from gitmem.core.retractions import REMEMBER
from gitmem.core.session import Session, Written, in_one_view
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.cited.naming import Files, checked_cites
from gitmem.features.lifecycle import restore
from gitmem.features.pages.plans import existing, plan_keys
from gitmem.features.pages.superseding import without_circles
from gitmem.features.similar import MOST_SIMILAR, Similar, peers
from gitmem.features.verbs.naming import new_page, title_of, without_header
from gitmem.features.verbs.replies import Remembered, nothing_written
from gitmem.features.verbs.rule_setting import owner_of_rule, set_rule
from gitmem.model import frontmatter, layout, projects, rules
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.citations import CITES
from gitmem.model.judgement import Verdict
from gitmem.model.page import parse_page
from gitmem.model.paths import join
from gitmem.model.quoting import required
from gitmem.recall.corpus import Card
from gitmem.recall.lifecycle import ACTIVE, RETRACTED, SUPERSEDED
from gitmem.recall.resemblance import is_same_text, resembling

FINDING_CHARS = 20_000


@in_one_view
def remember(
    session: Session,
    text: str,
    *,
    rule: bool = False,
    everywhere: bool = False,
    replaces: PagePath | None = None,
    agent: str | None = None,
    cites: Files = None,
    meta: Mapping[str, Any] | None = None,
) -> Remembered:
    """`meta` holds more frontmatter for a new page."""
    session.refuse_guest("remember")
    text, described = without_header(_checked(text))
    meta = {**described, **(meta or {})}
    project = "" if everywhere else session.project
    if cited := checked_cites(session, project, cites):
        meta = {**meta, CITES: cited}
    old = Lookup(session).existing_page(replaces) if replaces else None
    rule = rule or bool(old and rules.is_rule(split(old)[1]))
    if old and _is_retracted_as(session, old, text):
        return Remembered(**vars(restore(session, old)), rule=rule, project=project)
    if old and rules.is_lessons(split(old)[1]):
        message = f"{old} holds many lessons, so it is not replaced whole; nothing was written"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "forget the one lesson by its text")
    if rule:
        return set_rule(session, text, owner_of_rule(session, agent), project, old, meta)
    if agent:
        message = "only a rule belongs to an agent; nothing was written"
        raise GitmemError(Code.INVALID_ARGUMENT, message, "make it a rule, or leave the agent out")
    return _remember_finding(session, text, project, old, meta)


def _checked(text: str) -> str:
    if len(text) > FINDING_CHARS:
        message = f"the text is past the limit of {FINDING_CHARS:,} characters; nothing was written"
        raise GitmemError(Code.TOO_LARGE, message, "shorten it, or store a page with `memoize`")
    return required(text, "the text to remember").strip()


def _is_retracted_as(session: Session, path: str, text: str) -> bool:
    page = parse_page(path, Lookup(session).read(path) or b"")
    return page.value("status") == "retracted" and is_same_text(text, page.body)


def _remember_finding(
    session: Session, text: str, project: str, old: str | None, meta: Mapping[str, Any]
) -> Remembered:
    corpus = session.corpus()
    alike = resembling(corpus, text, peers(session, corpus, project))
    twins = {
        int(corpus.status[row]): corpus.card_at(row)
        for row, verdict in reversed(alike)
        if verdict is Verdict.SAME
    }
    superseded_by = None
    if ACTIVE in twins and old in (None, twins[ACTIVE].path):
        written = _add_cites(session, twins[ACTIVE], meta.get(CITES, []))
    elif ACTIVE in twins and old:
        written = _supersede(session, twins[ACTIVE].path, old)
    elif SUPERSEDED in twins and twins[SUPERSEDED].current and not old:
        superseded_by = twins[SUPERSEDED].current[0]
        written = nothing_written(session, twins[SUPERSEDED].path)
    elif RETRACTED in twins and not old and not session.caller.is_agent:
        written = restore(session, twins[RETRACTED].path)
    else:
        keys = {"project": project or None, "supersedes": old, **meta}
        written = _store(session, text, project, keys)
    similar = [
        Similar.of_page(corpus, row, verdict)
        for row, verdict in alike
        if corpus.status[row] == ACTIVE and corpus.path(row) not in (written.path, old)
    ]
    old_row = corpus.row(old) if old and old != written.path else None
    return Remembered(
        **vars(written),
        similar=similar[:MOST_SIMILAR],
        replaced=[] if old_row is None else [Similar.of_page(corpus, old_row)],
        project=project,
        superseded_by=superseded_by,
    )


def _store(session: Session, text: str, project: str, keys: Mapping[str, Any]) -> Written:
    home, own_folder = split(session.access.default_folder)
    folder = projects.folder_for(project) if project else join(own_folder, layout.REMEMBERED)

    def plan(tree: Tree) -> tuple[ChangeSet, str]:
        path, data = new_page(session, tree, folder, text, keys, reuse=True)
        return ChangeSet(REMEMBER, f"Remember: {title_of(text)}", {path: data}), path

    written, path = session.write_reporting(plan, home)
    if written.changed or written.proposal:
        return written
    return nothing_written(session, join(home, path))


def _add_cites(session: Session, twin: Card, files: list[str]) -> Written:
    """The same thing said again stores nothing, except the files that it now cites."""
    if not files or not twin.project:
        return nothing_written(session, twin.path)
    prefix, inner = split(twin.path)

    def plan(tree: Tree) -> ChangeSet:
        known = parse_page(inner, existing(tree, inner)).values(CITES)
        keys = {CITES: list(dict.fromkeys([*known, *files]))}
        return plan_keys(tree, inner, REMEMBER, keys, f"Cite files in {inner}")

    return session.write(plan, prefix, path=inner)


def _supersede(session: Session, path: str, old: str) -> Written:
    """Let a page that is stored already take the place of another."""
    prefix, inner = split(path)

    def plan(tree: Tree) -> ChangeSet:
        data = existing(tree, inner)
        claims = list(dict.fromkeys([*parse_page(inner, data).values("supersedes"), old]))
        files = {inner: frontmatter.update(data, {"supersedes": claims})}
        change = ChangeSet(REMEMBER, f"Replace {split(old)[1]}", files)
        return without_circles(session, prefix, tree, change)

    return session.write(plan, prefix, path=inner)
