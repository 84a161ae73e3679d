import json
import shlex
import sys

import pytest

from gitmem.errors import Code
from tests.bases import hits, refused
from tests.programs import assert_clean

LONG = " ".join(f"Step {word} of the rollout drains a node first." for word in "bcdefghijklmnopqr")


@pytest.fixture
def ada(kb):
    return kb.acting_as("agent:ada")


def listed(kb):
    return [(item.kind, sorted(item.paths)) for item in kb.review().items]


def take(kb, item, action):
    way = next(way for way in item.ways if way.action == action)
    return kb.settle(item.id, way.action, way.versions)


def test_three_copies_are_one_item_and_its_command_leaves_one(kb, ada, cli):
    paths = [ada.memoize(name, "The zeppelin is moored at the north mast.").path for name in "abc"]
    (item,) = json.loads(cli("-C", kb.root, "review", "--json").out)["items"]
    assert (item["kind"], sorted(item["paths"])) == ("duplicate", paths)
    assert item["command"] in cli("-C", kb.root, "review").out
    cli("-C", kb.root, *shlex.split(item["command"])[1:])
    assert hits(kb, "zeppelin") == item["paths"][:1]
    assert listed(kb) == []
    kb.restore(item["paths"][1])
    assert len(hits(kb, "zeppelin")) == 2
    assert_clean(kb.root)


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("Staging listens on port 8443", "Staging listens on port 9443", "contradiction"),
        ("We cache sessions in Redis", "We dropped Redis", "contradiction"),
        ("Use npm", "Use pnpm", "contradiction"),
        ("The API is rate limited", "The API is not rate limited", "contradiction"),
        ("# A\nMigrate before deploying.", "# B\nMigrate after deploying.", "contradiction"),
        ("Deploys need a ticket.", "deploys need a ticket", "duplicate"),
        (f"# Rollout\n{LONG}", f"# Rollout\n{LONG} Then relax.", "duplicate"),
        (f"# Rollout\n{LONG} Wait 5 minutes.", f"# Rollout\n{LONG} Wait.", None),
        ("Staging listens on port 8443", "Production listens on port 443", None),
        ("# nginx\nThe default port is 80.", "# Postgres\nThe default port is 5432.", None),
        ("# nginx\nNo known issues.", "# Postgres\nNo known issues.", None),
        (
            f"# Rollout\n{LONG} The rollout timeout is 5 minutes.",
            "The rollout timeout is 9 minutes.",
            "contradiction",
        ),
        (f"# A\n{LONG} The port is 80. The port is 81.", "# A\nThe port is 81.", None),
        ("The gateway calls the ledger", "The ledger calls the gateway", None),
    ],
)
def test_what_two_pages_are_to_each_other(kb, ada, one, other, kind):
    ada.memoize("x", one)
    ada.memoize("y", other)
    assert [item.kind for item in kb.review().items] == ([kind] if kind else [])


def test_other_projects_other_agents_copies_and_peoples_own_pages_are_left_alone(kb, ada):
    ada.remember("Use Node 18", project="acme/atlas")
    ada.remember("Use Node 20", project="acme/beacon")
    ada.memoize("a", "The zeppelin is moored at the north mast.")
    kb.acting_as("agent:bo").memoize("a", "The zeppelin is moored at the north mast.")
    kb.memoize("one", "The retry limit is 3")
    kb.memoize("two", "The retry limit is 5")
    kb.remember("Always use tabs", rule=True)
    kb.remember("Never use tabs", rule=True, project="acme/atlas")
    assert listed(kb) == []


def test_the_loser_of_a_contradiction_stays_out(kb, ada):
    for port in (8443, 9443, 7443):
        ada.remember(f"Staging listens on port {port}")
    assert len(listed(kb)) == 2
    for item in kb.review().items:
        take(kb, item, "prefer")
    assert hits(kb, "staging") == item.paths[:1]
    refused(Code.FORBIDDEN, ada.remember, item.sides[1].text)


@pytest.mark.parametrize("action", ["prefer", "both"])
@pytest.mark.parametrize("side", [0, 1])
def test_a_way_is_refused_once_either_page_has_changed(kb, action, side):
    kb.remember("The retry limit is 3")
    kb.remember("The retry limit is 5")
    (item,) = kb.review().items
    head = kb.append(item.paths[side], "More.").commit
    refused(Code.VERSION_MISMATCH, take, kb, item, action)
    assert kb.head == head


def test_both_are_right_syncs_and_outlasts_a_move(machines):
    a, b = machines(2)
    a.remember("The retry limit is 3")
    path = a.remember("The retry limit is 5").path
    a.sync()
    b.sync()
    take(a, a.review().items[0], "both")
    a.mv(path, "remembered/moved")
    a.sync()
    assert len(listed(b)) == 1
    b.sync()
    assert listed(b) == []
    assert hits(b, "person found item") == []
    b.remember("The retry limit is 9")
    assert len(listed(b)) == 2


def test_a_conflict_and_a_proposal_are_settled_here_too(kb, ada):
    kb.memoize("x", "Ours.\n")
    (kb.root / "x.conflict-0123abcd.md").write_text("Theirs.\n")
    ada.memoize("y", "Proposed.", source="shared")
    proposal, conflict = kb.review().items
    assert (proposal.kind, conflict.kind) == ("proposal", "conflict")
    (kb.root / "x.conflict-0123abcd.md").write_text("Edited.\n")
    refused(Code.VERSION_MISMATCH, take, kb, conflict, "copy")
    take(kb, kb.review().items[1], "copy")
    take(kb, proposal, "approve")
    assert (kb.root / "x.md").read_text() == "Edited.\n"
    assert listed(kb) == []


def test_only_people_review_and_only_what_they_may_read(kb, ada):
    ada.memoize("a", "The retry limit is 3")
    ada.memoize("b", "The retry limit is 5")
    (item,) = kb.review().items
    member = kb.acting_as("human:cy")
    assert listed(member) == []
    refused(Code.FORBIDDEN, take, ada, item, "both")
    refused(Code.FORBIDDEN, take, member, item, "prefer")
    refused(Code.INVALID_ARGUMENT, kb.settle, "../x", "both", item.ways[0].versions)


def test_stepping_through(kb, cli, monkeypatch):
    kb.remember("The retry limit is 3")
    kb.remember("The retry limit is 5")
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda prompt: "3")
    assert "3. Both are right" in cli("-C", kb.root, "review", "--step").out
    assert listed(kb) == []


def test_a_model_judges_each_pair_once_and_its_failure_is_told(kb, tmp_path):
    kb.remember("Releases are cut by the night shift")
    kb.remember("Releases are cut by the morning crew")
    assert listed(kb) == []
    script = tmp_path / "model.py"
    kb.config("model.command", shlex.join([sys.executable, str(script)]))
    assert "has not judged 1" in kb.review().notices[0]
    script.write_text("print('[\"contradict\"]')")
    assert [item.kind for item in kb.review().items] == ["contradiction"]
    script.unlink()
    assert (kb.review().total, kb.review().notices) == (1, [])


def test_a_way_says_when_it_forgets_more_than_the_clash(kb):
    kb.remember("The retry limit is 3")
    longer = kb.remember("The retry limit is 5. Backups run at night.").path
    (item,) = kb.review().items
    forgetting = [way for way in item.ways if way.loses_more]
    assert [list(way.versions)[1] for way in forgetting] == [longer]
