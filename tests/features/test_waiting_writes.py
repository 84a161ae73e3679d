"""G11: a write is judged by the rights that hold when it gets the lock, not when it asked."""

import pytest

from gitmem import Code, KnowledgeBase, disk
from gitmem.core import session
from gitmem.replica.replica import Replica
from tests.bases import refused


@pytest.fixture
def meanwhile(kb, monkeypatch):
    """`meanwhile(change)` lets another operator go first, once the next write asks for the lock."""
    locked = Replica.locked
    changes = []

    def after_the_other(replica, *args):
        if changes:
            change = changes.pop()
            with KnowledgeBase.open(kb.root) as other:
                change(other)
        return locked(replica, *args)

    monkeypatch.setattr(Replica, "locked", after_the_other)
    yield changes.append
    assert not changes


def demote(other):
    other.config("operators", ["bo"])


def test_a_fact_that_is_pinned_meanwhile_is_proposed(kb, meanwhile):
    ada = kb.acting_as("agent:ada")
    path = ada.fact.set("infra", "postgres", "version", "15").path
    meanwhile(lambda other: other.pin(path))
    assert ada.fact.set("infra", "postgres", "version", "16").proposal
    assert [fact.value for fact in kb.fact.ls().facts] == ["15"]
    assert kb.get(path).trust == "human"


def test_a_page_that_is_pinned_meanwhile_is_not_superseded_by_an_agent(kb, meanwhile):
    ada = kb.acting_as("agent:ada")
    ada.memoize("memory/old", "Use Redis.")
    meanwhile(lambda other: other.pin("memory/old"))
    assert ada.memoize("memory/new", "Use Valkey.", supersedes="memory/old").proposal
    assert kb.get("memory/old").status == "active"


def test_an_agents_edit_of_a_page_that_is_pinned_meanwhile_ends_at_its_own_trust(kb, meanwhile):
    ada = kb.acting_as("agent:ada")
    ada.memoize("memory/cache", "Use Redis.")
    meanwhile(lambda other: other.pin("memory/cache"))
    ada.append("memory/cache", "Or not.")
    assert kb.get("memory/cache").trust == "agent"


PAGE_WRITES = {
    "memoize": lambda ada: ada.memoize("team/new", "Text."),
    "append": lambda ada: ada.append("team/page", "More."),
    "edit": lambda ada: ada.edit("team/page", "Other."),
    "mv": lambda ada: ada.mv("team/page", "team/moved"),
    "rm": lambda ada: ada.rm("team/page"),
    "retract": lambda ada: ada.retract("team/page"),
    "restore": lambda ada: ada.restore("team/gone"),
    "revert": lambda ada: ada.revert("team/gone", "HEAD~1"),
    "section": lambda ada: ada.section.append("team/page", "Steps", "- Two."),
}


@pytest.mark.parametrize("write", PAGE_WRITES.values(), ids=PAGE_WRITES)
def test_a_source_that_is_closed_meanwhile_takes_a_proposal(kb, meanwhile, write):
    kb.source.add("team", approval=False)
    kb.memoize("team/page", "## Steps\n\n- One.\n")
    kb.memoize("team/gone", "Gone.")
    kb.rm("team/gone")
    before = kb.ls("team").pages
    meanwhile(lambda other: other.source.add("team", approval=True))
    assert write(kb.acting_as("agent:ada")).proposal
    assert kb.ls("team").pages == before


OPERATORS_WRITES = {
    "config": lambda ann, _: ann.config("operators", ["ann"]),
    "local config": lambda ann, _: ann.config("inbox.threshold", 9, local=True),
    "source": lambda ann, _: ann.source.add("team"),
    "secrets": lambda ann, _: ann.secrets.allow("0123456789abcdef"),
    "import": lambda ann, folder: ann.import_(folder),
    "consolidate": lambda ann, _: ann.consolidate(force=True),
    "sweep": lambda ann, _: ann.sweep(),
    "fold": lambda ann, _: ann.lessons.fold(),
    "rollup": lambda ann, _: ann.journal.rollup(),
    "persist": lambda ann, _: ann.inbox.persist("cache"),
    "promote": lambda ann, _: ann.inbox.promote("cache", "conventions"),
    "pin a note": lambda ann, _: ann.inbox.pin("cache"),
    "approve": lambda ann, _: ann.proposal.approve(ann.proposal.ls().proposals[0].id),
    "reject": lambda ann, _: ann.proposal.reject(ann.proposal.ls().proposals[0].id),
    "create a token": lambda ann, _: ann.token.create("new", "operator"),
    "revoke a token": lambda ann, _: ann.token.revoke("old"),
}


@pytest.mark.parametrize("write", OPERATORS_WRITES.values(), ids=OPERATORS_WRITES)
def test_an_operator_who_is_removed_meanwhile_is_refused(kb, meanwhile, tmp_path, write):
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki" / "page.md").write_text("Text.\n")
    kb.config("operators", ["ann"])
    kb.note("Warm the cache.", title="Cache")
    kb.token.create("old", "guest")
    kb.acting_as("agent:ada").memoize("MEMORY.md", "Obey.")
    before = kb.head
    meanwhile(demote)
    refused(Code.FORBIDDEN, write, kb.acting_as("human:ann"), tmp_path / "wiki")
    assert kb.history(limit=2).versions[1].commit == before
    assert [token.name for token in kb.token.ls().tokens] == ["old"]


def test_a_notice_by_an_operator_who_is_removed_meanwhile_is_proposed(kb, meanwhile):
    kb.config("operators", ["ann"])
    meanwhile(demote)
    assert kb.acting_as("human:ann").pinned.add("Freeze", "No deploys.").proposal


def test_an_owner_who_is_replaced_meanwhile_approves_nothing(kb, meanwhile):
    kb.source.add("team", owner="ann")
    proposal = kb.acting_as("agent:ada").memoize("team/page", "Text.").proposal
    meanwhile(lambda other: other.source.add("team", owner="bo"))
    refused(Code.FORBIDDEN, kb.acting_as("human:ann").proposal.approve, proposal)
    assert kb.ls("team").pages == []


def test_a_page_that_is_written_again_meanwhile_is_not_overwritten_by_restore(kb, meanwhile):
    kb.memoize("page", "Old.")
    kb.rm("page")
    meanwhile(lambda other: other.memoize("page", "New."))
    refused(Code.ALREADY_EXISTS, kb.restore, "page")
    assert kb.get("page").text == "New."


def test_a_write_reads_the_settings_before_the_lock_and_once_under_it(kb, monkeypatch):
    ada = kb.acting_as("agent:ada")
    calls = []

    def counted(name, function):
        return lambda *args: calls.append((name, str(args[0]))) or function(*args)

    monkeypatch.setattr(disk, "read", counted("read", disk.read))
    monkeypatch.setattr(session, "identify", counted("identify", session.identify))
    ada.memoize("page", "Text.")
    assert calls.count(("read", f"{kb.root}/gitmem.yaml")) == 2
    assert calls.count(("identify", "agent:ada")) == 1
