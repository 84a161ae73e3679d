"""Tokens over time, `person ls` and `person rm`."""

import json

import pytest

from gitmem import Code, KnowledgeBase
from gitmem.features.tokens import find_token
from tests.bases import refused
from tests.programs import assert_clean, git


@pytest.fixture
def timed(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as base:
        yield base


def test_a_token_expires_and_shows_its_last_use(timed, clock, cli):
    secret = timed.token.create("ann", "member", expires="2d").token
    assert [(each.expires, each.last_used) for each in timed.token.ls().tokens] == [
        ("2026-06-03T12:00:00Z", None)
    ]
    clock.advance(hours=47)
    assert find_token(timed._session, secret).person == "ann"
    clock.advance(hours=1)
    assert "expired" in refused(Code.UNAUTHORIZED, find_token, timed._session, secret).message
    assert timed.token.ls().tokens[0].last_used == "2026-06-03T11:00:00Z"
    assert "used 2026-06-03" in cli("-C", timed.root, "token", "ls").out


def test_an_expiry_is_a_date_or_a_span_to_come(timed):
    ends = {"12 hours": "2026-06-02T00:00", "1w": "2026-06-08T12:00", "2026-07-01": "2026-07-01T23"}
    for number, (given, end) in enumerate(ends.items()):
        assert timed.token.create(f"t{number}", "guest", expires=given).expires.startswith(end)
    for given in ("", "soon", "5m", "0d", "2020-01-01", "3 days ago"):
        refused(Code.INVALID_ARGUMENT, timed.token.create, "bad", "guest", expires=given)


def test_only_a_person_clones_and_no_two_share_an_agent(kb):
    for role in ("agent", "guest"):
        refused(Code.INVALID_ARGUMENT, kb.token.create, "bad", role, git=True)
    kb.token.create("Ann Lee", "member", git=True)
    kb.token.create("desktop", "member", identity="Ann Lee", git=True)
    refused(Code.ALREADY_EXISTS, kb.token.create, "ann-lee", "member", git=True)
    refused(Code.ALREADY_EXISTS, kb.token.create, "ann-lee", "agent", person="bo")


def test_a_plain_token_is_stored_as_the_first_release_reads_it(kb):
    kb.token.create("ann", "member")
    kb.token.create("ada", "agent")
    stored = json.loads((kb.root / ".git/gitmem-local/tokens.json").read_text()).values()
    assert [set(each) for each in stored] == [{"name", "role", "actor", "users", "created"}] * 2


@pytest.fixture
def staffed(kb):
    kb.token.create("ann", "member", git=True)
    kb.token.create("anns-bot", "agent", person="ann")
    kb.token.create("helpdesk", "agent", users=["ann", "bo"])
    kb.token.create("bo", "member")
    kb.source.add("design", owner="ann")
    kb.config("operators", ["ann", "olga"])
    kb.acting_as("agent:helpdesk", user="ann").memoize("diary", "Private words.")
    return kb


def test_ls_shows_what_each_person_has(staffed, cli):
    people = {each.name: each for each in staffed.person.ls().people}
    roles = {name: each.role for name, each in people.items()}
    assert roles == {"ann": "operator", "bo": "member", "olga": "operator"}
    ann = people["ann"]
    assert (ann.tokens, ann.agents) == (["ann", "anns-bot"], ["anns-bot"])
    assert (ann.owns, ann.private) == (["design"], ["user-ann"])
    assert "owns: design" in cli("-C", staffed.root, "person", "ls").out
    refused(Code.FORBIDDEN, staffed.acting_as("human:bo").person.ls)


def test_rm_changes_nothing_unless_it_can_do_it_all(staffed, tmp_path, cli):
    before = (staffed.head, staffed.person.ls())
    (tmp_path / "out/user-ann").mkdir(parents=True)
    rm = staffed.person.rm
    refused(Code.NEEDS_CONFIRMATION, rm, "ann")
    refused(Code.NOT_FOUND, rm, "anne")
    refused(Code.INVALID_ARGUMENT, rm, "ann", to="ann", delete_private=True)
    refused(Code.INVALID_ARGUMENT, rm, "ann", export=tmp_path / "new", delete_private=True)
    refused(Code.INVALID_ARGUMENT, rm, "ann", export=staffed.root / "out")
    refused(Code.ALREADY_EXISTS, rm, "ann", export=tmp_path / "out")
    refused(Code.FORBIDDEN, staffed.acting_as("human:bo").person.rm, "ann", delete_private=True)
    said = cli("-C", staffed.root, "person", "rm", "ann", "--to", "bo", "--dry-run").out
    assert all(part in said for part in ("Would remove", "ann, anns-bot", "to bo: design"))
    assert (staffed.head, staffed.person.ls()) == before


def test_rm_revokes_hands_over_and_exports(staffed, tmp_path):
    bot = staffed.acting_as("agent:anns-bot", thread="t")
    staffed.proposal.approve(bot.memoize("design/first", "Asked.").proposal)
    gone = staffed.person.rm("ann", to="bo", export=tmp_path / "out")
    assert (gone.revoked, gone.narrowed, gone.unlisted) == (["ann", "anns-bot"], ["helpdesk"], True)
    left = {each.name: each.users for each in staffed.token.ls().tokens}
    assert left == {"helpdesk": ["bo"], "bo": ["bo"]}
    owned = {each.name: each.owns for each in staffed.person.ls().people}
    assert owned == {"bo": ["design"], "olga": []}
    assert bot.memoize("design/second", "The grant is over.").proposal
    exported = tmp_path / "out/user-ann"
    assert "Private words." in git(exported, "show", "HEAD:diary.md")
    assert_clean(exported)
    assert not [path for path in staffed.root.rglob("*") if "diary" in path.name]
    assert (staffed.root / "design/first.md").exists()


def test_rm_takes_the_conversations_kept_under_their_agents_id(kb):
    kb.token.create("Cy Young", "member")
    kb.source.add("design", owner="Cy Young")
    kb.acting_as("agent:x", user="cy-young").memoize("diary", "Private words.")
    gone = kb.person.rm("Cy Young", delete_private=True)
    assert (gone.private, gone.heir) == (["user-cy-young"], "operators")
    assert kb.person.ls().people == [] and not list(kb.root.glob("@*"))
