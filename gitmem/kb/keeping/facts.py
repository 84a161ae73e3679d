"""`kb.fact`."""

from __future__ import annotations

from dataclasses import dataclass, replace

from gitmem.kb.core.arguments import Names, names
from gitmem.kb.core.readable import readable_trees
from gitmem.kb.core.session import Part, Written
from gitmem.memory.draft import page_at
from gitmem.memory.facts import (
    Fact,
    FactName,
    fact_details,
    fact_path,
    find_facts,
    plan_fact_rm,
    plan_fact_set,
    read_facts,
)
from gitmem.model import layout
from gitmem.model.paths import join, nfc


@dataclass(frozen=True)
class FactListing:
    facts: list[Fact]
    namespaces: list[str]
    """Of the facts listed."""


class Facts(Part):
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
    ) -> Written:
        """Set a fact. Its former value stays in the page's history."""
        session, home = self._session, self._session.caller.home
        name, now = FactName.of(namespace, subject, predicate), session.now()
        details = fact_details(source, note, confidence, names(tags))
        text = (
            str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
        )
        path = fact_path(session.tree(home), name)
        session.access.require_writable(join(home, path))
        page = page_at(session.tree(home), path)
        # Any agent may set a fact, but on a page that a person has vouched for it is a proposal.
        is_open = not page or layout.trust_rank(layout.trust_of(page)) <= layout.trust_rank("agent")
        write = session.write_trusted if session.caller.is_agent and is_open else session.write
        return write(lambda tree: plan_fact_set(tree, name, text, details, now), home, path=path)

    def ls(self, namespace: str | None = None, subject: str | None = None) -> FactListing:
        """Every fact, or those of one namespace or subject."""
        return _listing(
            [
                replace(fact, path=tree.full(fact.path))
                for tree in readable_trees(self._session)
                for fact in read_facts(tree)
                if fact.namespace == nfc(namespace or fact.namespace)
                and fact.subject == nfc(subject or fact.subject)
            ]
        )

    def search(self, query: str, namespace: str | None = None) -> FactListing:
        """The facts that hold the most of the query's words."""
        return _listing(find_facts(self.ls(namespace).facts, query))

    def rm(self, namespace: str, subject: str, predicate: str) -> Written:
        """Remove a fact. It stays in the page's history."""
        home, name = self._session.caller.home, FactName.of(namespace, subject, predicate)
        return self._session.write(lambda tree: plan_fact_rm(tree, name), home)


def _listing(facts: list[Fact]) -> FactListing:
    return FactListing(facts, sorted({fact.namespace for fact in facts}))
