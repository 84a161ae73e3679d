"""Remotes that were rewritten, are strangers, or send what must not reach the disk."""

import os

import pytest

from gitmem import KnowledgeBase, disk
from gitmem.features.pages.writing import NewPage
from gitmem.git.commits import Author
from gitmem.git.repository import Repository
from gitmem.model.changes import Entry
from gitmem.worktree.folder import Folder
from tests.bases import FakeClock, hits, on_disk, refused, save
from tests.programs import git
from tests.remotes import set_branch
from tests.replicas import (
    assert_at_rest,
    commit_with_git,
    committed,
    held,
    plain_clone,
    saved,
    settle,
)

LINK = 0o120000


@pytest.fixture
def base(machines):
    (kb,) = machines(1)
    kb.memoize("kept.md", "Kept.\n")
    kb.memoize("dropped.md", "Dropped by the rewrite.\n")
    kb.sync()
    return kb


def drop_a_commit(hub):
    plain = plain_clone(hub)
    git(plain, "reset", "--hard", "HEAD~")
    commit_with_git(plain, {"theirs.md": "Theirs.\n"})
    git(plain, "push", "--force")
    return {"kept.md", "theirs.md"}


def replace_all(hub):
    git(hub.parent, "init", "other")
    commit_with_git(hub.parent / "other", {"theirs.md": "Theirs.\n"})
    git(hub.parent / "other", "push", "--force", hub, "main")
    return {"theirs.md"}


@pytest.mark.parametrize("answer", ["adopt", "republish", "join"])
@pytest.mark.parametrize("rewrite", [drop_a_commit, replace_all])
def test_a_rewritten_remote_stops_sync_until_a_person_answers(base, hub, rewrite, answer):
    remote_pages = rewrite(hub)
    theirs = git(hub, "rev-parse", "main")
    base.memoize("unpushed.md", "Unpushed.\n")
    git(base.root, "fetch")
    for _ in range(2):
        assert f"--{answer}" in refused("remote_rewritten", base.sync).hint
    assert (base.status().state, git(hub, "rev-parse", "main")) == ("held", theirs)
    ours = set(saved(base))
    assert ours == {"gitmem.yaml", "kept.md", "dropped.md", "unpushed.md"}
    assert base.sync(**{answer: True}).head == git(hub, "rev-parse", "main")
    assert (
        saved(base).keys()
        == {
            "adopt": remote_pages | {"gitmem.yaml", "unpushed.md"},
            "republish": ours,
            "join": ours | remote_pages,
        }[answer]
    )
    assert base.sync().state == "synced"
    assert_at_rest(base)


def test_a_clone_made_with_plain_git_notices_a_rewrite_too(base, hub):
    with KnowledgeBase.open(plain_clone(hub, "early")) as early:
        drop_a_commit(hub)
        refused("remote_rewritten", early.sync)


def test_adopting_keeps_the_old_history_under_a_ref(base, hub):
    replace_all(hub)
    old = base.head
    base.sync(adopt=True)
    assert git(base.root, "rev-parse", "refs/gitmem/before-adopting") == old


def test_an_emptied_remote_is_filled_again_only_when_asked(base, hub):
    git(hub, "update-ref", "-d", "refs/heads/main")
    refused("remote_rewritten", base.sync)
    assert base.sync(republish=True).head == git(hub, "rev-parse", "main")


@pytest.mark.parametrize("answer", ["adopt", "republish", "squash"])
def test_an_answer_changes_nothing_about_a_healthy_remote(machines, answer):
    a, b = machines(2)
    a.memoize("a.md", "Text.\n")
    a.sync()
    ours = b.memoize("b.md", "Text.\n").commit
    b.sync(**{answer: True})
    a.sync()
    assert saved(a).keys() == {"gitmem.yaml", "a.md", "b.md"}
    assert a.history("b.md").versions[0].commit == ours


def test_a_person_who_rewrote_both_sides_with_git_is_not_asked(base):
    git(base.root, "commit", "--amend", "-m", "Reworded")
    git(base.root, "push", "--force")
    assert base.sync().state == "synced"


def test_an_unrelated_history_is_refused_until_it_is_joined(base, hub, tmp_path):
    base.memoize("MEMORY.md", "- shared\n- first\n")
    base.memoize("clash.md", "A walrus.\n")
    base.sync()
    (tmp_path / "second").mkdir()
    files = {"MEMORY.md": "- shared\n- second\n", "clash.md": "An otter.\n", "kept.md": "Kept.\n"}
    for path, text in files.items():
        (tmp_path / "second" / path).write_text(text)
    with KnowledgeBase.init(tmp_path / "second") as second:
        head = second.head
        second.remote(hub)
        assert "gitmem sync --join" in refused("unrelated_history", second.sync).hint
        assert (second.head, git(hub, "rev-parse", "main")) == (head, base.head)
        assert [conflict.path for conflict in second.sync(join=True).conflicts] == ["clash.md"]
        settle(base, second)
        assert sorted(on_disk(base, "MEMORY.md").splitlines()) == [
            "- first",
            "- second",
            "- shared",
        ]
        assert len(hits(base, "walrus otter")) == 2
        assert_at_rest(second)


@pytest.fixture
def three(machines):
    bases = machines(3)
    save(bases[0], "pages/chart.png", "An attachment.")
    bases[0].memoize_all([NewPage(f"pages/{n}.md", f"Page number {n}.\n") for n in range(12)])
    settle(*bases)
    return bases


@pytest.mark.parametrize("answer", ["restore", "confirm"])
@pytest.mark.parametrize("text", [None, ""], ids=["deleted", "emptied"])
def test_a_mass_deletion_in_a_pull_is_held_and_the_answer_travels(three, hub, text, answer):
    a, b, c = three
    before, plain = saved(a), plain_clone(hub)
    lost = {f"pages/{n}.md": text for n in range(12)} | {"pages/chart.png": None}
    commit_with_git(plain, lost)
    git(plain, "push")
    a.memoize("ours.md", "Ours.\n")
    before["ours.md"] = "Ours.\n"
    for kb in (a, b):
        assert f"gitmem hold {answer}" in refused("held", kb.sync).hint
    assert (saved(a), held(a)) == (before, dict.fromkeys(lost, "mass_deletion"))
    getattr(a.hold, answer)()
    settle(a, b, c)
    after = {path: text for path, text in (before | lost).items() if text is not None}
    assert saved(b) == saved(c) == (before if answer == "restore" else after)
    assert held(b) == {}


def test_renames_with_plain_git_are_no_mass_deletion(three, hub):
    plain = plain_clone(hub)
    git(plain, "mv", "pages", "moved")
    git(plain, "commit", "-m", "Move")
    git(plain, "push")
    assert three[0].sync().pulled == 1


def test_a_newer_format_is_not_pulled_and_work_goes_on(base, hub):
    plain = plain_clone(hub)
    commit_with_git(plain, {"gitmem.yaml": "format: 99\n"})
    git(plain, "push")
    assert "pgrade" in refused("unsupported_format", base.sync).hint
    assert base.memoize("a.md", "Text.").changed and base.status().state == "held"


def send(hub, files):
    """Put any paths at all in the hub's branch, as another program might."""
    repository = Repository(hub)
    head = repository.refs.read("refs/heads/main")
    entries = {
        path: Entry(repository.add_blob(data), *mode) for path, (data, *mode) in files.items()
    }
    author = Author("Test", "test@example.invalid", FakeClock()())
    commit = repository.add_commit(repository.edit(head, entries), [head], author, "Send")
    repository.objects.flush()
    set_branch(repository, commit)
    repository.close()


UNSAFE = (
    *("../outside.md", "a/../../outside.md", ".git/hooks/post-commit", ".GIT/config"),
    *("a/.git/config", "git~1/config", ".git /config", "@user-ann/diary.md", "@kb-wiki/a.md"),
)


@pytest.mark.parametrize("path", UNSAFE)
def test_an_unsafe_path_that_arrives_overwrites_nothing(base, hub, tmp_path, path):
    ann = base.acting_as("human:ann")
    ann.memoize("diary.md", "Private.\n", source="user-ann")
    send(hub, {path: (b"A walrus.\n",), "fine.md": (b"Fine.\n",)})
    base.memoize("ours.md", "Ours.\n")
    assert base.sync().state == "synced"
    with KnowledgeBase.clone(hub, tmp_path / "clone") as clone:
        assert on_disk(clone, "fine.md") == on_disk(base, "fine.md") == "Fine.\n"
    assert not [file for file in tmp_path.rglob("*") if disk.read(file) == b"A walrus.\n"]
    assert list(held(base).values()) == ["not_written"]
    assert hits(ann, "walrus") == hits(base, "walrus") == []
    assert ann.get("@user-ann/diary.md").text == "Private.\n"
    assert not base.commit().changed
    git(base.root, "commit", "-m", "Drop it")
    assert held(base) == {} and path not in committed(base)


def test_a_link_that_arrives_is_never_made(base, hub, tmp_path):
    send(hub, {"out": (bytes(tmp_path), LINK), "kept.md": (b"../outside.md", LINK)})
    base.sync()
    assert held(base).keys() == {"out", "kept.md"} and not base.commit().changed
    assert not [file for file in base.root.iterdir() if file.is_symlink()]
    for path in ("out", "kept.md"):
        git(base.root, "rm", "--quiet", path)
    git(base.root, "commit", "-m", "Remove the links")
    assert base.sync().state == "synced" and held(base) == {}
    assert_at_rest(base)


def test_a_page_that_arrives_is_not_written_through_a_link_here(base, hub, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (base.root / "folder").symlink_to(tmp_path / "elsewhere")
    send(hub, {"folder/a.md": (b"Text.\n",)})
    base.sync()
    assert not list((tmp_path / "elsewhere").iterdir()) and "folder/a.md" in held(base)
    (base.root / "folder").unlink()
    assert_at_rest(base)
    assert on_disk(base, "folder/a.md") == "Text.\n"


def test_a_page_that_arrives_does_not_overwrite_an_ignored_file(base, hub):
    save(base, ".gitignore", "mine.md\n")
    save(base, "mine.md", "Mine alone.\n")
    base.sync()
    send(hub, {"mine.md": (b"Theirs.\n",)})
    base.sync()
    base.sync()
    assert on_disk(base, "mine.md") == "Mine alone.\n"
    assert committed(base)["mine.md"] == "Theirs.\n" and "mine.md" in held(base)


@pytest.fixture
def folding_disk(monkeypatch):
    """A disk that ignores letter case, as most of Apple's do."""
    locate = Folder.locate

    def locate_any_case(folder, path):
        place, _, name = locate(folder, path).rpartition(b"/")
        names = os.listdir(place) if os.path.isdir(place) else []
        alike = (other for other in names if other.lower() == name.lower())
        return place + b"/" + next(alike, name)

    monkeypatch.setattr(Folder, "locate", locate_any_case)
    monkeypatch.setattr(Folder, "_folds_names", property(lambda folder: True))


def test_on_a_disk_that_ignores_case_a_clashing_name_overwrites_nothing(base, hub, folding_disk):
    send(hub, {"Kept.md": (b"A walrus.\n",)})
    head = base.sync().head
    assert (on_disk(base, "kept.md"), held(base)) == ("Kept.\n", {"Kept.md": "not_written"})
    assert (hits(base, "walrus"), base.sync().head) == (["Kept.md"], head)
    base.mv("Kept.md", "other.md")
    base.mv("kept.md", "KEPT.md")
    assert (on_disk(base, "other.md"), on_disk(base, "KEPT.md")) == ("A walrus.\n", "Kept.\n")
    assert held(base) == {}
    assert_at_rest(base)
