"""Writes that wait together share one flush, and each is still judged and committed on its own."""

import errno
import threading
from functools import partial

import pytest

from gitmem import Code, GitmemError
from gitmem.git.objects import Objects
from gitmem.git.refs import Refs
from gitmem.model.changes import ChangeSet
from gitmem.replica import group
from tests.bases import hits, on_disk, refused, save
from tests.programs import git
from tests.replicas import assert_at_rest, committed, every_object, store, together


@pytest.fixture(autouse=True)
def patient_groups(monkeypatch):
    monkeypatch.setattr(group, "_OPEN_SECONDS", 600)


@pytest.fixture
def moves(monkeypatch):
    """The commits that the branch is moved to."""
    swap, made = Refs.swap, []

    def noted(refs, name, old, new, *args):
        made.append(new)
        return swap(refs, name, old, new, *args)

    monkeypatch.setattr(Refs, "swap", noted)
    return made


def codes(replies):
    return [reply.code if isinstance(reply, GitmemError) else None for reply in replies]


def test_one_move_of_the_branch_carries_a_commit_for_each_writer(kb, moves):
    kb.memoize("log", "# Log\n")
    ada = kb.acting_as("agent:ada")
    moves.clear()
    replies = together(
        kb,
        [
            partial(kb.append, "log", "One."),
            partial(ada.memoize, "walrus", "A walrus."),
            partial(ada.remember, "Staging listens on port 8443."),
            partial(kb.append, "log", "Two."),
        ],
    )
    assert moves == [kb.head]
    versions = kb.history(limit=4).versions[::-1]
    assert [version.commit for version in versions] == [reply.commit for reply in replies]
    assert [version.actor for version in versions] == ["operator", *["agent:ada"] * 2, "operator"]
    assert [reply.paths for reply in replies] == [[reply.path] for reply in replies]
    assert replies[0].version != replies[3].version == kb.get("log").version
    assert on_disk(kb, "log.md").split() == ["#", "Log", "One.", "Two."]
    assert hits(kb, "walrus") == [replies[1].path]
    assert_at_rest(kb)


def test_no_writer_is_answered_and_no_reader_sees_a_write_before_the_branch_moves(kb, monkeypatch):
    swap, answered, seen = Refs.swap, [], []

    def look():
        seen.append((list(answered), hits(kb, "walrus"), kb.ls().pages))

    def after_a_look(*args):
        reader = threading.Thread(target=look)
        reader.start()
        reader.join()
        return swap(*args)

    def write(name):
        answered.append(kb.acting_as("agent:ada").memoize(name, "A walrus."))

    monkeypatch.setattr(Refs, "swap", after_a_look)
    together(kb, [partial(write, name) for name in "abc"])
    assert seen == [([], [], [])]
    assert len(answered) == len(hits(kb, "walrus")) == 3


def test_a_refused_write_fails_alone_and_leaves_no_object(kb, moves):
    def faulty():
        with pytest.raises(ZeroDivisionError):
            store(kb).replica.write(lambda tree: 1 / 0, "operator")

    def half_allowed():
        files = {"fine.md": b"A narwhal.\n", ".env": b"Ignored.\n"}
        store(kb).replica.write(lambda tree: ChangeSet("edit", "Both", files), "operator")

    writes = [partial(kb.memoize, "a", "One."), partial(kb.memoize, "a", "Two."), faulty]
    replies = together(kb, [*writes, half_allowed, partial(kb.memoize, "b", "Three.")])
    assert codes(replies) == [None, Code.ALREADY_EXISTS, None, Code.PATH_IGNORED, None]
    assert moves == [kb.head]
    assert (kb.get("a").text, kb.get("b").text) == ("One.", "Three.")
    assert "narwhal" not in every_object(kb.root)


def test_of_two_edits_of_one_version_the_second_is_refused(kb):
    version = kb.memoize("a", "Old.").version
    edits = [partial(kb.edit, "a", text, if_version=version) for text in ("One.", "Two.")]
    assert codes(together(kb, edits)) == [None, Code.VERSION_MISMATCH]
    assert kb.get("a").text == "One."


def test_a_retry_in_the_same_group_counts_once(kb):
    kb.memoize("log", "# Log\n")
    replies = together(kb, [partial(kb.append, "log", "Once.", key="k")] * 2)
    assert [reply.changed for reply in replies] == [True, False]
    assert on_disk(kb, "log.md").count("Once.") == 1


def test_a_page_pinned_earlier_in_the_group_is_not_superseded_by_an_agent(kb):
    ada = kb.acting_as("agent:ada")
    ada.memoize("memory/old", "Use Redis.")
    superseding = partial(ada.memoize, "memory/new", "Use Valkey.", supersedes="memory/old")
    assert together(kb, [partial(kb.pin, "memory/old"), superseding])[1].proposal
    assert kb.get("memory/old").status == "active"


def test_text_retracted_earlier_in_the_group_stays_out(kb):
    kb.memoize("memory/old", "Staging listens on port 8443.")
    again = partial(kb.acting_as("agent:ada").memoize, "new", "Staging listens on port 8443.")
    replies = together(kb, [partial(kb.retract, "memory/old"), again])
    assert codes(replies) == [None, Code.FORBIDDEN]


def test_settings_changed_earlier_in_the_group_hold_for_the_next_write(kb):
    kb.source.add("team", approval=False)
    writes = [
        partial(kb.memoize, "first", "Text."),
        partial(kb.source.add, "team", approval=True),
        partial(kb.acting_as("agent:ada").memoize, "team/page", "Text."),
    ]
    assert together(kb, writes)[2].proposal
    assert kb.ls("team").pages == []


@pytest.mark.parametrize("ahead", [0, 1], ids=["first", "behind another"])
def test_a_hand_edit_is_committed_once_and_before_the_writes_to_its_page(kb, ahead):
    kb.memoize("log", "# Log\n")
    save(kb, "log.md", "# Log\n\nHand.\n")
    appends = [partial(kb.append, "log", text) for text in ("One.", "Two.")]
    together(kb, [partial(kb.memoize, "other", "Text.")] * ahead + appends)
    assert on_disk(kb, "log.md").split() == ["#", "Log", "Hand.", "One.", "Two."]
    actions = [version.action for version in kb.history("log").versions]
    assert actions == ["append", "append", "edit", "memoize"]
    assert_at_rest(kb)


def test_a_staged_page_is_held_in_a_group_too(kb):
    kb.memoize("a", "Old.")
    save(kb, "a.md", "Staged.\n")
    git(kb.root, "add", "a.md")
    replies = together(kb, [partial(kb.memoize, "b", "Text."), partial(kb.append, "a", "More.")])
    assert codes(replies) == [None, Code.HELD]


def test_a_name_that_some_disks_confuse_with_an_earlier_one_waits_for_its_file(kb, moves):
    together(kb, [partial(kb.memoize, path, "Text.") for path in ("Team/a", "team/b")])
    assert len(moves) == 2


def test_a_folder_can_take_the_name_of_a_page_deleted_earlier_in_the_group(kb):
    kb.memoize("a.md", "Text.")
    replies = together(kb, [partial(kb.rm, "a.md"), partial(kb.memoize, "a.md/b.md", "Text.")])
    assert codes(replies) == [None, None]
    assert_at_rest(kb)


def test_a_write_that_the_disk_has_no_room_for_fails_no_other(kb, monkeypatch):
    flush = Objects.flush

    def with_little_room(objects):
        if any(len(content) > 5000 for _, content in objects._pending.values()):
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(objects)

    monkeypatch.setattr(Objects, "flush", with_little_room)
    pages = {"a": "Small.", "b": "Large. " * 1000, "c": "Small."}
    replies = together(kb, [partial(kb.memoize, *page) for page in pages.items()])
    assert [code is None for code in codes(replies)] == [True, False, True]
    assert [page.path for page in kb.ls().pages] == ["a.md", "c.md"]
    assert_at_rest(kb)


def test_a_group_that_git_races_is_made_again_on_gits_commit(kb):
    kb.memoize("log", "# Log\n")
    raced = []

    def plan(tree):
        if not raced:
            raced.append(git(kb.root, "commit", "--no-verify", "--allow-empty", "-m", "By git"))
        return ChangeSet("edit", "Last", {"last.md": b"Text.\n"})

    last = partial(store(kb).replica.write, plan, "operator")
    together(kb, [partial(kb.append, "log", "One."), partial(kb.append, "log", "Two."), last])
    assert committed(kb)["log.md"].split() == ["#", "Log", "One.", "Two."]
    assert git(kb.root, "log", "-1", "--format=%s", "HEAD~3") == "By git"
    assert_at_rest(kb)


def test_an_interrupt_after_the_branch_has_moved_repeats_no_other_write(kb, monkeypatch):
    kb.memoize("log", "# Log\n")
    swap = Refs.swap

    def interrupted(*args):
        monkeypatch.setattr(Refs, "swap", swap)
        swap(*args)
        raise KeyboardInterrupt

    def first():
        with pytest.raises(KeyboardInterrupt):
            kb.append("log", "One.")

    monkeypatch.setattr(Refs, "swap", interrupted)
    assert together(kb, [first, partial(kb.append, "log", "Two.")])[1].changed
    assert_at_rest(kb)
    assert on_disk(kb, "log.md").split() == ["#", "Log", "One.", "Two."]


def test_a_write_that_gave_up_waiting_is_never_committed(kb):
    started, release = threading.Event(), threading.Event()

    def slow(tree):
        started.set()
        release.wait()
        return ChangeSet("edit", "Slow", {"slow.md": b"Text.\n"})

    first = threading.Thread(target=store(kb).replica.write, args=(slow, "operator"))
    kb.config("write.lock_timeout", 0.05)
    first.start()
    started.wait()
    refused(Code.BUSY, kb.memoize, "late", "Text.")
    release.set()
    first.join()
    assert [page.path for page in kb.ls().pages] == ["slow.md"]


def test_a_write_in_a_group_outwaits_its_timeout_rather_than_seem_to_fail(kb):
    kb.config("write.lock_timeout", 0.05)
    replica, replies = store(kb).replica, []

    def slow(tree):
        threading.Event().wait(0.15)
        return ChangeSet("edit", "Slow", {"slow.md": b"Text.\n"})

    def follow():
        try:
            replies.append(replica.write(slow, "operator"))
        except GitmemError as error:
            replies.append(error)

    def lead(tree):
        follower.start()
        while len(replica._queue._line) < 2 and follower.is_alive():
            threading.Event().wait(0.001)
        return ChangeSet("edit", "First", {"first.md": b"Text.\n"})

    follower = threading.Thread(target=follow)
    replica.write(lead, "operator")
    follower.join()
    assert ("slow.md" in committed(kb)) == (codes(replies) == [None])


def test_a_plan_finds_the_earlier_commits_of_its_group_in_history(kb):
    history = store(kb).working_copy.history

    def plan(tree):
        last = history.last(kb.head, "a.md")
        return ChangeSet("edit", "Second", {"b.md": last.commit.encode()})

    second = partial(store(kb).replica.write, plan, "operator")
    first, _ = together(kb, [partial(kb.memoize, "a", "Text."), second])
    assert on_disk(kb, "b.md") == first.commit
