"""Setting a rule, and retiring the ones that it contradicts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gitmem.core.agents import known_agent
from gitmem.core.retractions import REMEMBER
from gitmem.core.session import Session
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.features.lessons.rules import (
    RULE_CHARS,
    Rule,
    active_rules,
    every_rule,
    is_within,
    prevailing,
    retire,
)
from gitmem.features.similar import MOST_SIMILAR, Similar
from gitmem.features.verbs.naming import new_page, title_of
from gitmem.features.verbs.replies import Remembered, nothing_written
from gitmem.model import projects, rules
from gitmem.model.changes import ChangeSet, Tree
from gitmem.model.draft import Draft
from gitmem.model.judgement import Verdict, judge, overrules
from gitmem.model.paths import join
from gitmem.model.quoting import bounded, inline


@dataclass(frozen=True)
class _Outcome:
    path: str
    replaced: list[Similar]
    similar: list[Similar]


def owner_of_rule(session: Session, named: str | None) -> str | None:
    """The agent id that a caller's rule belongs to; `None` for all agents.

    A person's tools act under that person's name, or the id that `setup` chose. The operator, who
    has no name, speaks to all until then. A person can always do so by naming `*`.
    """
    caller = session.caller
    if not named:
        return session.own_agent or caller.name or None
    if named == "*" and not caller.is_agent:
        return None
    agent = known_agent(session, named)
    if caller.is_agent and agent != caller.name:
        message = "an agent sets rules only for itself; nothing was written"
        raise GitmemError(Code.FORBIDDEN, message, "leave the agent out")
    return agent


def set_rule(
    session: Session,
    text: str,
    owner: str | None,
    project: str,
    replaces: str | None,
    meta: Mapping[str, Any],
) -> Remembered:
    """`replaces` is the full path of a rule or a page that it takes the place of."""
    line = inline(bounded(text, "a rule", RULE_CHARS), 2 * RULE_CHARS)
    new = Rule("", line, not session.caller.is_agent, owner, project, time="")
    written, outcome = session.write_reporting(
        lambda tree: _plan(session, tree, new, replaces, meta), session.caller.home
    )
    if not written.proposal and written.path != outcome.path:
        page = nothing_written(session, outcome.path)
        written = replace(written, path=page.path, source=page.source, version=page.version)
    return Remembered(
        **vars(written),
        similar=outcome.similar,
        replaced=outcome.replaced,
        rule=True,
        project=project,
        agent=owner,
    )


def _plan(
    session: Session, tree: Tree, new: Rule, replaces: str | None, meta: Mapping[str, Any]
) -> tuple[ChangeSet, _Outcome]:
    home = session.caller.home
    known = _rules_beside(session, new)
    verdicts = {old: judge(new.text, old.text) for old in known}
    named = [old for old in known if old.path == replaces and not old.is_lesson]
    opposed = [old for old in known if overrules(new.text, old.text)]
    repeated = [old for old in known if verdicts[old] is Verdict.SAME]
    holding = prevailing(old for old in known if _covers(old, new))
    standing = next((old for old in repeated if old in holding and _suffices(old, new)), None)
    # An agent's report cannot undo a person's word, so it is filed where it needs approval.
    outranked = not new.by_person and any(old.by_person for old in opposed + named)
    outdated = opposed + [old for old in repeated if new.by_person or not old.by_person]
    retired = [old for old in outdated if _may_retire(session, old, new)] + named
    retired = [old for old in dict.fromkeys(retired) if old != standing]
    keys = {"type": "rule", "project": new.project or None, **meta}
    if replaces and not named:
        keys["supersedes"] = replaces
    draft = Draft(tree)
    if standing and "supersedes" not in keys:
        path = standing.path
    else:
        folder = rules.rules_folder(new.agent, by_person=new.by_person or outranked)
        inner, data = new_page(session, tree, folder, new.text, keys)
        draft.write(inner, data)
        path = join(home, inner)
    for old in retired:
        retire(draft, replace(old, path=_within(home, old.path)), split(path)[1])
    similar = [
        Similar.of_rule(old, verdict)
        for old, verdict in verdicts.items()
        if verdict in (Verdict.OPPOSED, Verdict.CLOSE) and old not in retired
    ]
    similar.sort(key=lambda one: one.relation != Verdict.OPPOSED)
    replaced = [Similar.of_rule(old, verdicts[old]) for old in retired]
    change = draft.changes(REMEMBER, f"Remember the rule: {title_of(new.text)}")
    return change, _Outcome(path, replaced, similar[:MOST_SIMILAR])


def _rules_beside(session: Session, new: Rule) -> list[Rule]:
    """The rules that the new one will meet, in the caller's project."""
    corpus = session.corpus()
    if new.agent:
        found = active_rules(corpus, new.agent)
    else:
        found = [old for old in every_rule(corpus) if not old.agent or not old.by_person]
    return [old for old in found if projects.applies(old.project, session.project)]


def _covers(old: Rule, new: Rule) -> bool:
    """Whether the old one reaches every agent and project that the new one is for."""
    return old.agent in (None, new.agent) and projects.applies(old.project, new.project)


def _suffices(old: Rule, new: Rule) -> bool:
    """A lesson may be pruned, and an agent's report does not stand for a person's word."""
    return not old.is_lesson and (old.by_person or not new.by_person)


def _may_retire(session: Session, old: Rule, new: Rule) -> bool:
    if split(old.path)[0] != session.caller.home:
        return False
    # What is said for everywhere is said for the project that it was said in, too.
    widened = replace(new, project=new.project or old.project)
    return is_within(old, widened)


def _within(home: str, path: str) -> str:
    prefix, inner = split(path)
    if prefix != home:
        message = f"{path} cannot be replaced from another source; nothing was written"
        raise GitmemError(Code.FORBIDDEN, message, "forget it instead")
    return inner
