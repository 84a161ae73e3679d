"""Hand edits: what is taken in, what is held, and how a person answers."""

import os
import shutil

import pytest

from gitmem.features.pages.writing import NewPage
from tests.bases import eventually, hits, on_disk, refused, save
from tests.programs import git
from tests.replicas import (
    assert_at_rest,
    committed,
    every_object,
    flagged,
    held,
    pull,
    saved,
    settle,
)

PAGE = "One.\n\nTwo.\n\nThree.\n"
SECRET = "ghp_" + "x7Kq9ZrT2mWv5LbN8cYd3HfJ6gPs1AeU4oRi"


def fill(kb, count=12):
    pages = [NewPage(f"pages/{n}.md", f"Walrus number {n}.\n") for n in range(count)]
    kb.memoize_all(pages)
    save(kb, "pages/chart.png", "An attachment.")
    kb.commit()
    return committed(kb)


@pytest.fixture
def pair(machines):
    a, b = machines(2)
    a.memoize("a.md", PAGE)
    settle(a, b)
    return a, b


def test_a_write_commits_the_hand_edit_to_its_page_first_and_no_other(kb):
    kb.memoize("a.md", PAGE)
    save(kb, "a.md", PAGE + "By hand.\n")
    save(kb, "b.md", "Unrelated.\n")
    kb.append("a.md", "By command.")
    assert on_disk(kb, "a.md") == PAGE + "By hand.\nBy command.\n"
    assert [v.action for v in kb.history("a.md").versions] == ["append", "edit", "memoize"]
    assert kb.status().uncommitted == ["b.md"]


def test_an_edit_is_merged_against_what_its_file_last_held(pair):
    a, b = pair
    a.append("a.md", "Arrived.")
    a.sync()
    save(b, "a.md", "By hand.\n" + PAGE)
    pull(b)
    assert on_disk(b, "a.md") == "By hand.\n" + PAGE
    b.commit()
    assert on_disk(b, "a.md") == f"By hand.\n{PAGE}Arrived.\n"
    assert_at_rest(b)


def test_a_line_written_to_a_file_that_was_replaced_while_open_is_kept(kb):
    kb.memoize("MEMORY.md", "- first\n")
    with open(kb.root / "MEMORY.md", "a") as file:
        kb.append("MEMORY.md", "- by command")
        file.write("- by hand\n")
    eventually(lambda: kb.commit() and "by hand" in on_disk(kb, "MEMORY.md"))
    assert sorted(committed(kb)["MEMORY.md"].splitlines()) == [
        "- by command",
        "- by hand",
        "- first",
    ]
    assert_at_rest(kb)


def test_a_same_size_edit_with_its_old_time_is_noticed(kb):
    kb.memoize("a.md", "aaaa\n")
    was = os.stat(kb.root / "a.md")
    eventually(lambda: save(kb, "a.md", "bbbb\n") or os.stat(kb.root / "a.md") != was, 5)
    os.utime(kb.root / "a.md", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert kb.commit().paths == ["a.md"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"The token is {SECRET}\n", "secret_detected"),
        ("<<<<<<< ours\nOne.\n=======\nUno.\n>>>>>>> theirs\n", "conflict_markers"),
    ],
    ids=["secret", "markers"],
)
def test_a_held_file_stays_as_it_is_while_the_rest_goes_on(pair, text, code):
    a, b = pair
    save(b, "a.md", text + PAGE)
    save(b, "b.md", "Fine.\n")
    a.append("a.md", "Arrived.")
    settle(a, b)
    assert (held(b), on_disk(b, "a.md")) == ({"a.md": code}, text + PAGE)
    assert on_disk(a, "b.md") == "Fine.\n"
    assert SECRET not in refused("held", b.append, "a.md", "More.").message
    assert SECRET not in every_object(b.root)
    save(b, "a.md", "Mended.\n" + PAGE)
    settle(b, a)
    assert on_disk(a, "a.md") == f"Mended.\n{PAGE}Arrived.\n"
    assert_at_rest(b)


def test_undoing_a_held_edit_lets_the_pulled_version_in(pair):
    a, b = pair
    save(b, "a.md", SECRET)
    a.append("a.md", "Arrived.")
    settle(a, b)
    save(b, "a.md", PAGE)
    assert not b.commit().changed
    assert on_disk(b, "a.md") == PAGE + "Arrived.\n"
    assert_at_rest(b)


def test_a_file_and_a_folder_may_change_places(pair):
    a, b = pair
    (a.root / "a.md").unlink()
    save(a, "a.md/inner.md", "Inner.\n")
    (b.root / "empty.md/deeper").mkdir(parents=True)
    save(a, "empty.md", "Now a page.\n")
    settle(a, b)
    assert saved(b) == saved(a)
    shutil.rmtree(a.root / "a.md")
    save(a, "a.md", "A file again.\n")
    settle(a, b)
    assert saved(b) == saved(a)
    assert_at_rest(b)


def test_links_and_other_repositories_are_held_and_never_followed(kb, tmp_path):
    (tmp_path / "outside.md").write_text("A walrus.\n")
    (kb.root / "link.md").symlink_to(tmp_path / "outside.md")
    (kb.root / "folder").symlink_to(tmp_path)
    git(kb.root, "init", "nested")
    save(kb, "nested/deep/a.md", "A walrus.\n")
    assert not kb.commit().changed and hits(kb, "walrus") == []
    assert held(kb) == dict.fromkeys(["folder", "link.md", "nested"], "unsupported_file")
    refused("held", kb.memoize, "link.md", "Text.", replace=True)
    for path in ("folder/outside.md", "nested/b.md"):
        refused("invalid_path", kb.memoize, path, "Text.", replace=True)
    assert (tmp_path / "outside.md").read_text() == "A walrus.\n"


def delete_all(kb):
    shutil.rmtree(kb.root / "pages")
    (kb.root / "gitmem.yaml").unlink()


def empty_all(kb):
    for page in kb.root.glob("pages/*.md"):
        page.write_text("\n")


@pytest.mark.parametrize("accident", [delete_all, empty_all])
def test_a_mass_deletion_on_disk_is_held_until_it_is_restored(machines, accident):
    a, b = machines(2)
    before = fill(a)
    accident(a)
    save(a, "new.md", "Goes on.\n")
    assert "gitmem hold restore" in refused("held", a.sync).hint
    b.sync()
    assert committed(a) == committed(b) == before | {"new.md": "Goes on.\n"}
    assert a.status().state == "held" and len(hits(a, "walrus", limit=20)) == 12
    a.hold.restore()
    assert saved(a) == saved(b)
    assert_at_rest(a)


def test_a_confirmed_mass_deletion_is_not_held_again_elsewhere(machines):
    a, b = machines(2)
    fill(a)
    settle(a, b)
    shutil.rmtree(a.root / "pages")
    assert not a.commit().changed
    assert len(a.hold.confirm().paths) == 13
    settle(a, b)
    assert saved(b).keys() == {"gitmem.yaml"}
    refused("not_found", a.hold.confirm)


def test_a_write_that_meets_one_vanished_page_sees_the_rest(kb):
    before = fill(kb)
    shutil.rmtree(kb.root / "pages")
    refused("held", kb.memoize, "pages/1.md", "Anew.")
    assert committed(kb) == before


@pytest.mark.parametrize(("pages", "lost", "is_held"), [(10, 10, 0), (55, 11, 0), (54, 11, 1)])
def test_the_hold_needs_over_ten_pages_and_over_a_fifth(kb, pages, lost, is_held):
    fill(kb, pages)
    for number in range(lost):
        (kb.root / f"pages/{number}.md").unlink()
    assert len(kb.commit().held) == lost * is_held


def test_renames_and_commands_are_no_mass_deletion(machines):
    a, b = machines(2)
    fill(a)
    settle(a, b)
    (a.root / "pages").rename(a.root / "moved")
    settle(a, b)
    assert len(b.history("moved/3.md").versions) == 2
    a.rm("moved", recursive=True)
    settle(a, b)
    assert saved(b).keys() == {"gitmem.yaml"}


def test_the_settings_file_never_vanishes_unasked(kb):
    (kb.root / "gitmem.yaml").unlink()
    assert not kb.commit().changed
    assert kb.hold.restore().paths == ["gitmem.yaml"]
    assert_at_rest(kb)


@pytest.mark.parametrize("answer", ["restore", "confirm"])
def test_a_stale_save_is_committed_and_flagged_with_a_way_back(pair, answer):
    a, b = pair
    a.append("a.md", "Arrived.")
    settle(a, b)
    save(b, "a.md", "Typed.\n" + PAGE)
    b.commit()
    assert committed(b)["a.md"] == "Typed.\n" + PAGE
    (problem,) = b.status().problems
    assert problem.code == "stale_save" and f"gitmem hold {answer} a.md" in problem.message
    getattr(b.hold, answer)("a.md")
    assert on_disk(b, "a.md") == "Typed.\n" + PAGE + "Arrived.\n" * (answer == "restore")
    assert flagged(b) == {}


def test_an_edit_that_keeps_what_arrived_is_not_flagged(pair):
    a, b = pair
    a.append("a.md", "Arrived.")
    settle(a, b)
    save(b, "a.md", "One.\n\nArrived.\n")
    b.commit()
    assert flagged(b) == {}
