"""G15: what is erased is gone from every machine that syncs, and does not come back."""

import subprocess

import pytest

from gitmem import KnowledgeBase
from gitmem.errors import Code
from gitmem.features.git_hooks.installing import install
from tests.bases import eventually, hits, refused, save
from tests.erased import traces
from tests.programs import assert_clean, git
from tests.replicas import assert_at_rest, committed, plain_clone, settle
from tests.serving import served

WORDS = ("zorblax", "quuxwell")
"""The customer's name, and a word that is only in the page about them."""


def write_about_the_customer(kb):
    kb.memoize("customers/first.md", "# A customer\n\nThey pay in quuxwell coins.\n")
    kb.mv("customers/first.md", "customers/big.md")
    kb.memoize("deals/zorblax-corp.md", "---\ntitle: Zorblax Corp deal\n---\nSigned in May.\n")
    kb.memoize("plan.md", "Call ZORBLAX CORP.\n\nSee [it](deals/zorblax-corp.md).\n\nThe end.\n")
    kb.memoize("other.md", "A walrus.\n", message="After the call with zorblax corp")
    kb.note("Always invoice Zorblax Corp in euros.", author="ada")
    kb.consolidate(force=True)


def fill_the_caches(kb):
    assert hits(kb, "zorblax")
    kb.reindex()
    kb.history("deals/zorblax-corp.md")
    kb.recall("what about the Zorblax Corp deal?", conversation="one")
    kb.context("Zorblax Corp")
    git(kb.root, "reset", "--quiet", "HEAD")


def work_offline(kb):
    kb.append("plan.md", "Offline, about Zorblax Corp again.")
    kb.append("customers/big.md", "More quuxwell.")
    kb.memoize("offline/zorblax corp.md", "An otter.\n")
    save(kb, "by-hand.md", "Unsaved thoughts on zorblax corp, and a heron.\n")


def erase(kb):
    return kb.erase("customers/big", text="Zorblax Corp", message="They asked", yes=True)


def assert_erased(folder, bases, mark):
    assert traces(folder, *WORDS) == []
    for kb in bases:
        files = committed(kb)
        assert files["plan.md"] == (
            f"Call {mark}.\n\nSee [it](deals/{mark}.md).\n\nThe end.\n"
            f"Offline, about {mark} again.\n"
        )
        assert hits(kb, "otter") == [f"offline/{mark}.md"]
        assert hits(kb, "heron") == ["by-hand.md"]
        assert hits(kb, "raced") == ["raced.md"]
        assert not [path for path in files if "customers" in path or "conflict" in path]
        assert kb.status().state == "synced"
        assert_at_rest(kb)
    assert traces(folder, *WORDS) == []


def test_no_byte_is_left_under_a_bare_hub_and_three_replicas(machines, hub, tmp_path):
    eraser, racer, offline = bases = machines(3)
    write_about_the_customer(eraser)
    settle(*bases)
    for kb in bases:
        fill_the_caches(kb)
    work_offline(offline)
    assert len(traces(tmp_path, *WORDS)) > 20

    mark = erase(eraser).mark
    assert traces(eraser.root, *WORDS) == []
    racer.memoize("raced.md", "This raced the erasure of Zorblax Corp.\n")
    racer.sync()
    eraser.sync()
    assert traces(eraser.root, *WORDS) + traces(hub, *WORDS) == []
    settle(racer, offline, eraser)

    assert_erased(tmp_path, bases, mark)
    git(hub, "fsck", "--strict")


def test_no_byte_is_left_under_a_server_and_three_replicas(kb, tmp_path):
    write_about_the_customer(kb)
    with served(kb) as server:
        bases = [KnowledgeBase.clone(server.git_url(), tmp_path / name) for name in "abc"]
        eraser, racer, offline = bases
        for each in (kb, *bases):
            fill_the_caches(each)
        work_offline(offline)
        stale = tmp_path.with_name(tmp_path.name + "-stale")
        git(tmp_path, "clone", server.git_url(), stale)

        mark = erase(eraser).mark
        racer.memoize("raced.md", "This raced the erasure of Zorblax Corp.\n")
        racer.sync()
        settle(eraser, racer, offline)
        assert_plain_git_is_refused(stale)

        assert hits(kb, "otter") and not hits(kb, "zorblax")
        assert eventually(lambda: not traces(kb.root, *WORDS), 10)
        assert_erased(tmp_path, bases, mark)
        for each in bases:
            each.close()
    assert_clean(kb.root)


def assert_plain_git_is_refused(stale):
    def push(*options):
        done = subprocess.run(["git", "push", *options], cwd=stale, capture_output=True, text=True)
        assert done.returncode and "an erasure has removed" in done.stderr, done.stderr

    push("--force")
    git(stale, "pull", "--no-rebase", "--strategy=ours", "--no-edit")
    push()


def test_the_hubs_hook_takes_an_erasure_and_refuses_the_old_commits(machines, hub):
    (kb,) = machines(1)
    write_about_the_customer(kb)
    kb.sync()
    install(hub, server=True)
    stale = plain_clone(hub)
    erase(kb)
    kb.sync()
    assert_plain_git_is_refused(stale)
    assert git(hub, "rev-parse", "main") == kb.head
    assert traces(hub, *WORDS) == []


@pytest.mark.parametrize("forgets_the_remote", [False, True])
@pytest.mark.parametrize("option", ["join", "republish", "adopt"])
def test_a_stale_clone_cannot_bring_it_back(machines, hub, tmp_path, option, forgets_the_remote):
    eraser, stale = machines(2)
    eraser.memoize("customers/big.md", "They pay in quuxwell coins.\n")
    eraser.memoize("plan.md", "Call Zorblax Corp.\n")
    settle(eraser, stale)
    stale.memoize("new.md", "An otter.\n")
    record = erase(eraser).commit
    eraser.sync()
    if forgets_the_remote:
        stale.remote(unset=True)
        stale.remote(hub)
    stale.sync(**{option: True})
    settle(eraser, stale)
    assert traces(tmp_path, *WORDS) == []
    assert hits(eraser, "otter") == ["new.md"]
    git(hub, "merge-base", "--is-ancestor", record, "main")


def test_a_hub_without_the_hook_is_cleaned_again_after_plain_git(machines, hub):
    eraser, other = machines(2)
    write_about_the_customer(eraser)
    settle(eraser, other)
    stale = plain_clone(hub)
    erase(eraser)
    eraser.sync()
    git(stale, "pull", "--no-rebase", "--strategy=ours", "--no-edit")
    git(stale, "push")
    settle(eraser, other)
    assert traces(hub, *WORDS) + traces(eraser.root, *WORDS) + traces(other.root, *WORDS) == []


def test_a_rewrite_that_is_more_than_removals_is_not_followed(machines, hub):
    eraser, other = machines(2)
    eraser.memoize("plan.md", "Pay Zorblax Corp 10 euros.\n")
    settle(eraser, other)
    mark = eraser.erase(text="Zorblax Corp", yes=True).mark
    eraser.sync()
    forger = plain_clone(hub)
    record = git(forger, "log", "-1", "--format=%B")
    git(forger, "reset", "--hard", "HEAD~")
    (forger / "plan.md").write_text(f"Pay {mark} 99 euros.\n")
    git(forger, "commit", "--all", "--amend", "--no-edit")
    git(forger, "commit", "--allow-empty", "-m", record)
    git(forger, "push", "--force")
    head = other.head
    refused(Code.REMOTE_REWRITTEN, other.sync)
    assert other.head == head
