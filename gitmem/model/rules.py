"""Where rules and lessons are kept.

A rule is a page of its own, so two machines never write one file, and no job prunes it. Its folder
tells who stands behind it: no agent writes under `policies/` without a person's approval.

A project's lessons have files of their own, so that a gitmem which knows no projects passes them
over instead of applying them everywhere.
"""

from __future__ import annotations

import re

from gitmem.model import layout, projects
from gitmem.model.paths import conflict_original, fold, join

RULES = "standing-rules"
PROJECT_LESSONS = "project-lessons"

_POLICIES = rf"{layout.POLICIES}(?:/{layout.AGENTS}/([^/]+))?"
_RULE = re.compile(rf"(?:{_POLICIES}|{layout.AGENTS}/([^/]+))/{RULES}/.+")
_LESSONS = re.compile(
    rf"{layout.LESSONS}|{layout.POLICIES}/{layout.AGENTS}/([^/]+)/lessons\.md"
    rf"|{_POLICIES}/{PROJECT_LESSONS}/.+"
)


def policies_of(agent: str | None) -> str:
    """The folder of what people have laid down for one agent, or with `None` for all."""
    if agent:
        return f"{layout.POLICIES}/{layout.AGENTS}/{agent}"
    return layout.POLICIES


def rules_folder(agent: str | None, *, by_person: bool) -> str:
    if agent and not by_person:
        return f"{layout.AGENTS}/{agent}/{RULES}"
    return join(policies_of(agent), RULES)


def lessons_path(agent: str | None, project: str = "") -> str:
    if project:
        return f"{policies_of(agent)}/{PROJECT_LESSONS}/{projects.path_for(fold(project))}.md"
    if agent:
        return layout.agent_lessons(agent)
    return layout.LESSONS


def is_rule(path: str) -> bool:
    """Like every path here, it is relative to its repository."""
    return _RULE.fullmatch(path) is not None


def is_lessons(path: str) -> bool:
    return _LESSONS.fullmatch(path) is not None


def holds_rules(path: str) -> bool:
    """Whether it is given at the start of a conversation, and so is never recalled as a page."""
    original = conflict_original(path) or path
    return is_rule(original) or is_lessons(original)


def agent_of(path: str) -> str | None:
    """The one agent that a rule or a file of lessons reaches, or `None` for all."""
    found = _RULE.fullmatch(path) or _LESSONS.fullmatch(path)
    if not found:
        return None
    return found[1] or found[2]
