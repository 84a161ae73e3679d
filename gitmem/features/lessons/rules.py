"""What an agent is told at the start of a conversation: its rules and its active lessons."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gitmem.config.people import PersonSettings
from gitmem.core.source_map import split
from gitmem.features.lessons.files import LessonFile, is_live, read_lessons, stores
from gitmem.model import frontmatter, layout, projects, rules
from gitmem.model.changes import Tree
from gitmem.model.dates import iso
from gitmem.model.draft import Draft, page_at, page_paths
from gitmem.model.gist import gist
from gitmem.model.judgement import overrules
from gitmem.model.page import Page
from gitmem.model.paths import conflict_original, fold, is_under, join
from gitmem.model.quoting import inline

if TYPE_CHECKING:
    from gitmem.recall.corpus import Corpus

RULE_CHARS = 1000
REPLACED_BY = "replaced_by"


@dataclass(frozen=True)
class Rule:
    """A rule from `remember`, or an active lesson."""

    path: str
    """The rule's own page, or the file that a lesson shares with others."""
    text: str
    """One line, with no comment and no fence tag."""
    by_person: bool
    """A person wrote or approved it. Otherwise an agent only reported it."""
    agent: str | None
    """The one agent that it reaches, or `None` for all."""
    project: str
    time: str
    """When it was last said, in ISO form. A lesson has only its day."""
    kept_beside: tuple[str, ...] = ()
    """The rules that replaced it before someone restored it, so that both hold."""

    @property
    def is_lesson(self) -> bool:
        return not rules.is_rule(split(self.path)[1])


def rules_for(corpus: Corpus, agent: str | None, project: str = "") -> list[Rule]:
    """All that holds for an agent in a project, with full paths, the weightiest first."""
    found = active_rules(corpus, agent)
    return prevailing(rule for rule in found if projects.applies(rule.project, project))


def active_rules(corpus: Corpus, agent: str | None) -> list[Rule]:
    """Those of every project that reach an agent, whether or not they contradict each other."""
    from gitmem.recall.combined_view import RepoTree

    ids = corpus.settings.of(PersonSettings).ids_of(agent or "")

    def read() -> list[Rule]:
        found = (
            replace(rule, path=join(repo.prefix, rule.path))
            for repo in corpus.repos
            if not repo.is_mount
            for one in ids
            for rule in read_rules(RepoTree(corpus, repo.prefix), one or None)
        )
        return list(dict.fromkeys(found))

    def is_active(rule: Rule) -> bool:
        card = corpus.card(rule.path)
        return card is not None and card.status == "active"

    return list(filter(is_active, corpus.keep(("rules", ids), read)))


def every_rule(corpus: Corpus) -> list[Rule]:
    """The active rules and lessons of all the agents whose own the caller may read."""
    roots = [repo.prefix for repo in corpus.repos if not repo.is_mount]
    folders = [join(root, folder) for root in roots for folder in (layout.POLICIES, layout.AGENTS)]
    paths = (split(path)[1] for folder in folders for path in corpus.paths(folder))
    agents = owners_in(paths)
    return list(dict.fromkeys(rule for agent in agents for rule in active_rules(corpus, agent)))


def owners_in(paths: Iterable[str]) -> list[str | None]:
    """`None` for all agents, then each agent that has rules or lessons among these files."""
    return [None, *sorted(set(filter(None, map(rules.agent_of, paths))))]


def prevailing(candidates: Iterable[Rule]) -> list[Rule]:
    """Without those that a weightier one repeats or contradicts.

    Writing a rule retires what it contradicts, but not a wider rule that it is an exception to,
    nor one that another machine wrote at the same time.
    """
    kept: dict[str, Rule] = {}
    for rule in sorted(candidates, key=_weight, reverse=True):
        rivals = (other for other in kept.values() if not _are_kept_together(rule, other))
        if not any(overrules(other.text, rule.text) for other in rivals):
            kept.setdefault(gist(rule.text), rule)
    return list(kept.values())


def read_rules(tree: Tree, agent: str | None) -> list[Rule]:
    """The live rules and active lessons that reach an agent, in any project."""
    found = rule_pages(tree, None) + (rule_pages(tree, agent) if agent else [])
    for store in stores(tree):
        if store.agent in (None, agent) and is_live(page_at(tree, store.path)):
            found += [
                Rule(
                    path=store.path,
                    text=inline(lesson.text, 2 * RULE_CHARS),
                    by_person=lesson.by_person,
                    agent=store.agent,
                    project=store.project,
                    time=lesson.last or lesson.date or "",
                )
                for lesson in read_lessons(tree, store.agent, store.project)
                if not lesson.provisional
            ]
    return found


def rule_pages(tree: Tree, agent: str | None) -> list[Rule]:
    """The live rules that belong to one agent, or with `None` those for all agents."""
    folders = {rules.rules_folder(agent, by_person=flag) for flag in (True, False)}
    paths = (path for folder in sorted(folders) for path in page_paths(tree, folder))
    pages = (page_at(tree, path) for path in paths if not conflict_original(path))
    return [rule_of(page) for page in pages if page and is_live(page) and page.body.strip()]


def rule_of(page: Page) -> Rule:
    is_vouched_for = layout.trust_of(page) == "human"
    return Rule(
        path=page.path,
        text=inline(page.body, 2 * RULE_CHARS),
        by_person=is_vouched_for or is_under(page.path, layout.POLICIES),
        agent=rules.agent_of(page.path),
        project=page.value("project"),
        time=iso(page.date) if page.date else "",
        kept_beside=tuple(page.values(REPLACED_BY)),
    )


def is_within(old: Rule, new: Rule) -> bool:
    """Whether the new rule is for the same agent and project, and so may retire the old one."""
    is_reported = new.agent is None and not old.by_person
    return (old.agent == new.agent or is_reported) and fold(old.project) == fold(new.project)


def retire(draft: Draft, old: Rule, successor: str) -> None:
    """Take out a rule or lesson that the page at `successor` replaces.

    The old page is marked, where a `supersedes` in the new one would bring it back as soon as the
    new rule was forgotten.
    """
    if not old.is_lesson:
        # A list, which merges as a set where two machines replaced it at once.
        keys = {"status": "superseded", REPLACED_BY: [successor]}
        draft.write(old.path, frontmatter.update(draft.read(old.path) or b"", keys))
        return
    file = LessonFile(draft, old.agent, old.project)
    for number, lesson in list(file.lessons.items()):
        if inline(lesson.text, 2 * RULE_CHARS) == old.text:
            file.remove(number)
    file.save(draft)


def _weight(rule: Rule) -> tuple[bool, bool, bool, str, str]:
    """A person's word over an agent's report, then the narrower rule, then the later."""
    return rule.by_person, bool(rule.project), bool(rule.agent), rule.time, rule.path


def _are_kept_together(one: Rule, other: Rule) -> bool:
    return one.path.endswith(other.kept_beside) or other.path.endswith(one.kept_beside)
