"""Two or three machines and a hub."""

import pytest

from gitmem import KnowledgeBase
from gitmem.git.remote.transport import Remote
from gitmem.sync.syncer import Syncer
from tests.bases import hits, on_disk, refused, save
from tests.programs import git
from tests.remotes import add_hook, bare_hub
from tests.replicas import (
    assert_at_rest,
    commit_with_git,
    committed,
    every_object,
    fetch,
    flagged,
    pull,
    push,
    saved,
    settle,
)

PAGE = "---\nupdated: 2026-01-01\ntitle: Plan\n---\nOne.\n\nTwo.\n\nThree.\n"
SECRET = "ghp_" + "x7Kq9ZrT2mWv5LbN8cYd3HfJ6gPs1AeU4oRi"


@pytest.fixture
def pair(machines):
    a, b = machines(2)
    a.memoize("x.md", PAGE)
    a.memoize("y.md", "Why.\n")
    settle(a, b)
    return a, b


def test_a_clash_keeps_both_versions_and_all_else(pair):
    a, b = pair
    save(a, "x.md", PAGE.replace("Two", "A walrus"))
    save(a, "y.md", "Because.\n")
    save(b, "x.md", PAGE.replace("Two", "An otter"))
    settle(a, b)
    (conflict,) = a.status().conflicts
    assert sorted(hits(b, "walrus otter")) == [conflict.copy.path, "x.md"]
    assert saved(a) == saved(b) and on_disk(b, "y.md") == "Because.\n"
    assert "<<<<<<<" not in "".join(saved(a).values())
    assert_at_rest(b)


def test_different_paragraphs_merge_with_the_later_time(pair):
    a, b = pair
    save(a, "x.md", PAGE.replace("One", "Uno").replace("01-01", "03-01"))
    save(b, "x.md", PAGE.replace("Three", "Tres").replace("01-01", "02-01"))
    settle(a, b)
    merged = PAGE.replace("One", "Uno").replace("Three", "Tres").replace("01-01", "03-01")
    assert saved(a) == saved(b) == {**saved(a), "x.md": merged}
    assert a.status().conflicts == []


def test_a_retraction_wins_over_active(pair):
    a, b = pair
    save(a, "x.md", PAGE.replace("updated", "status: retracted\nupdated"))
    save(b, "x.md", PAGE.replace("Plan\n", "Plan\nstatus: active\n"))
    settle(a, b)
    assert (b.get("x.md").status, on_disk(b, "x.md").count("status")) == ("retracted", 1)


def test_a_rename_in_letter_case_arrives_as_one(pair):
    a, b = pair
    (a.root / "x.md").rename(a.root / "X.md")
    b.append("x.md", "Four.")
    settle(a, b)
    assert saved(a) == saved(b) and "x.md" not in saved(b)
    assert on_disk(b, "X.md") == PAGE + "Four.\n"


@pytest.mark.parametrize("names", [("plan.md", "Plan.md"), ("caf\u00e9.md", "cafe\u0301.md")])
def test_names_that_some_disks_confuse_are_reported_and_neither_is_lost(pair, names):
    for kb, name, text in zip(pair, names, ("A walrus.\n", "An otter.\n"), strict=True):
        save(kb, name, text)
    settle(*pair)
    for kb in pair:
        assert {"A walrus.\n", "An otter.\n"} <= set(committed(kb).values())
        assert "unportable_name" in flagged(kb).values()


def test_a_deletion_stays_and_idle_machines_make_no_commit(machines):
    a, b, away = machines(3)
    a.memoize("x.md", PAGE)
    settle(a, b, away)
    a.rm("x.md")
    away.memoize("other.md", "Text.\n")
    settle(a, b, away)
    head = a.head
    for kb in (a, b, away):
        (kb.root / "other.md").touch()
        done = kb.sync()
        assert (done.head, done.pulled, done.pushed, done.state) == (head, 0, 0, "synced")
        assert "x.md" not in saved(kb)


@pytest.mark.parametrize("is_committed", [True, False])
def test_an_edit_beats_a_deletion_and_status_says_so(pair, is_committed):
    a, b = pair
    a.rm("x.md")
    a.sync()
    save(b, "x.md", PAGE + "Four.\n")
    b.commit() if is_committed else pull(b)
    settle(b, a)
    assert on_disk(a, "x.md") == PAGE + "Four.\n"
    assert flagged(a) == flagged(b) == {"x.md": "revived"}
    a.hold.confirm("x.md")
    assert flagged(a) == {}


def test_a_line_deleted_here_and_moved_there_is_kept_and_status_says_so(pair):
    a, b = pair
    save(a, "x.md", PAGE + "The office is in Leeds.\n")
    settle(a, b)
    save(a, "x.md", PAGE)
    save(b, "x.md", PAGE)
    save(b, "office.md", "# Office\n\nThe office is in Leeds.\n")
    settle(a, b, a)
    assert "Leeds" in on_disk(a, "office.md")
    assert flagged(a) == {"office.md": "revived"} and flagged(b)["office.md"] == "revived"


def test_reads_and_writes_go_on_while_the_remote_is_away(pair, hub):
    a, b = pair
    a.edit("y.md", "A walrus.\n")
    b.edit("y.md", "An otter.\n")
    settle(a, b)
    hub.rename(hub.with_name("away"))
    a.memoize("z.md", "A heron.\n")
    assert refused("remote_unreachable", a.sync).retryable
    status = a.status()
    assert (status.state, status.ahead, len(status.conflicts)) == ("offline", 1, 1)
    assert status.last_error["code"] == "remote_unreachable" and hits(a, "heron") == ["z.md"]
    hub.with_name("away").rename(hub)
    assert a.sync().pushed == 1 and a.status().last_error is None


def test_a_push_that_loses_a_race_is_merged_and_sent_again(pair, monkeypatch):
    a, b = pair
    send, rivals = Remote.push, [a]

    def send_late(remote, *args):
        if rivals:
            rivals.pop().sync()
        return send(remote, *args)

    a.append("x.md", "From a.")
    b.append("y.md", "From b.")
    monkeypatch.setattr(Remote, "push", send_late)
    done = b.sync()
    assert (done.pulled, done.pushed, a.sync().head) == (1, 2, b.head)


def test_a_rejected_push_is_never_reported_as_pushed(pair, hub):
    a, _ = pair
    add_hook(hub, "pre-receive", "echo closed today >&2; exit 1")
    a.append("x.md", "More.")
    assert "closed today" in refused("push_rejected", a.sync).message
    assert (a.status().ahead, a.status().state) == (1, "error")
    a.append("x.md", "Mended.")
    add_hook(hub, "pre-receive", "exit 0")
    assert a.sync(squash=True).pushed == 1


def test_a_reset_between_merge_and_push_never_forces_the_remote(pair, hub):
    a, _ = pair
    theirs = fetch(a)
    git(a.root, "reset", "--hard", "HEAD~")
    assert push(a, theirs) is None
    assert a.sync().head == git(hub, "rev-parse", "main") == theirs


def test_a_write_goes_through_while_a_sync_is_on_the_network(pair, monkeypatch):
    a, _ = pair
    a.config("write.lock_timeout", "0", local=True)
    download = Syncer.fetch

    def write_meanwhile(syncer, remote):
        with KnowledgeBase.open(a.root) as other:
            other.append("x.md", "Meanwhile.")
        return download(syncer, remote)

    monkeypatch.setattr(Syncer, "fetch", write_meanwhile)
    assert a.sync().pushed == 1


@pytest.mark.parametrize("where", ["file", "message"])
def test_a_secret_in_an_unpushed_commit_blocks_the_push_until_squashed(pair, hub, where):
    a, b = pair
    text, message = (SECRET, "Add") if where == "file" else ("Text.", SECRET)
    commit_with_git(a.root, {"keys.md": text}, message)
    a.memoize("keys.md", "Ask for it.\n", replace=True)
    b.append("x.md", "Pulls go on.")
    b.sync()
    error = refused("secret_detected", a.sync)
    assert "gitmem sync --squash" in error.hint and "Pulls go on." in on_disk(a, "x.md")
    assert a.status().state == "held" and SECRET not in repr((error, a.status()))
    assert a.sync(squash=True).pushed == 1
    settle(a, b)
    assert on_disk(b, "keys.md") == "Ask for it.\n" and SECRET not in every_object(hub)


def test_squashing_lets_no_secret_through_that_is_still_there(pair, hub):
    a, _ = pair
    commit_with_git(a.root, {"keys.md": SECRET})
    refused("secret_detected", a.sync, squash=True)
    assert SECRET not in every_object(hub)


def test_private_pages_are_in_no_object_of_the_shared_remote(pair, hub, tmp_path):
    a, b = pair
    ann = a.acting_as("agent:ada", user="ann")
    path = ann.memoize("diary.md", "A private walrus.").path
    ann.note("A private otter.")
    ann.journal.add("A private heron.")
    save(a, "@user-bob/loose.md", "A private stoat.")
    git(a.root, "add", "--all")
    settle(a, b)
    assert hits(ann, "walrus") == [path]
    commit_with_git(a.root, {"@user-bob/loose.md": "A private stoat."})
    refused("invalid_path", a.sync)
    assert "private" not in every_object(hub)


def test_a_private_source_syncs_with_a_remote_of_its_own(pair, tmp_path):
    own = bare_hub(tmp_path / "ann.git")
    for number, kb in enumerate(pair):
        ann = kb.acting_as("human:ann")
        ann.memoize(f"{number}.md", f"Walrus {number}.", source="user-ann")
        ann.source.remote("user-ann", own)
        kb.sync(join=True)
    pair[0].sync()
    assert len(hits(pair[0].acting_as("human:ann"), "walrus")) == 2


def test_clones_of_an_empty_hub_join_unasked(hub, tmp_path, clock):
    bases = []
    for name in "abc":
        clock.advance(minutes=1)
        bases.append(KnowledgeBase.clone(hub, tmp_path / name, clock=clock))
        bases[-1].memoize("MEMORY.md", f"- from {name}\n")
    settle(*bases)
    for kb in bases:
        assert sorted(on_disk(kb, "MEMORY.md").splitlines()) == [f"- from {n}" for n in "abc"]
        assert_at_rest(kb)
        kb.close()


def test_a_push_to_a_base_updates_its_files_and_keeps_its_edits(kb, tmp_path):
    kb.memoize("x.md", PAGE)
    with KnowledgeBase.clone(kb.root, tmp_path / "laptop") as laptop:
        laptop.append("x.md", "Pushed.")
        laptop.memoize("z.md", "A walrus.\n")
        save(kb, "x.md", PAGE.replace("One", "Uno"))
        assert laptop.sync().pushed == 2
        assert (on_disk(kb, "z.md"), hits(kb, "walrus")) == ("A walrus.\n", ["z.md"])
        kb.commit()
        laptop.sync()
        assert on_disk(laptop, "x.md") == PAGE.replace("One", "Uno") + "Pushed.\n"
        assert_at_rest(kb)

        commit_with_git(laptop.root, {"bad.md": "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n"})
        assert "conflict_markers" in refused("push_rejected", laptop.sync).message
        laptop.rm("bad.md")
        git(kb.root, "switch", "-c", "side")
        assert refused("paused", laptop.sync).retryable
        git(kb.root, "switch", "main")
        assert laptop.sync().head == kb.head


def test_a_new_empty_remote_gets_everything(pair, tmp_path):
    a, _ = pair
    a.remote(bare_hub(tmp_path / "new.git"))
    assert a.sync().pushed == 3


def test_a_shallow_clone_syncs(pair, hub, tmp_path):
    a, _ = pair
    git(tmp_path, "clone", "--depth=1", hub.as_uri(), "shallow")
    a.append("x.md", "From a.")
    with KnowledgeBase.open(tmp_path / "shallow") as shallow:
        shallow.append("y.md", "From the shallow one.")
        settle(a, shallow)
        assert saved(a) == saved(shallow)
