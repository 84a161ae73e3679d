import pytest

from gitmem import Code
from tests.bases import on_disk, refused, save
from tests.programs import assert_clean, git

PAGE = "---\ntags: [ops]\n---\n# Ports\n\nport {0}\n\nThe end.\n".format
VERSIONS = [PAGE(port) for port in (80, 81, 82)]


@pytest.fixture
def clash(machines):
    """Makes two machines clash over one path, and gives them."""

    def make(path="ops/a.md", versions=VERSIONS):
        first, second = machines(2)
        save(first, path, versions[0])
        first.sync()
        second.sync()
        for kb, content in zip((first, second), versions[1:], strict=True):
            save(kb, path, content)
        for kb in (first, second, first):
            kb.sync()
        return first, second

    return make


def test_a_conflict_comes_with_both_texts_and_their_authors(clash, cli):
    kb, _ = clash()
    [conflict] = kb.conflicts(details=True).conflicts
    assert conflict.path == conflict.current.path == "ops/a.md"
    assert {conflict.current.text, conflict.copy.text} == {PAGE(81), PAGE(82)}
    assert all(side.actor and side.time for side in (conflict.current, conflict.copy))
    shown = cli("-C", kb.root, "conflicts", "ops/a").out
    assert all(part in shown for part in (conflict.copy.path, "-port 8", "+port 8"))
    assert [brief.copy.version for brief in kb.status().conflicts] == [conflict.copy.version]
    guest = kb.acting_as("guest")
    assert guest.conflicts().conflicts == guest.conflicts(details=True).conflicts == []


@pytest.mark.parametrize("keep", ["current", "copy"])
def test_keeping_one_version_settles_it_on_every_machine(clash, cli, keep):
    first, second = clash()
    [conflict] = first.conflicts("ops/a").conflicts
    assert cli("-C", first.root, "resolve", "ops/a", "--keep", keep, "--json").json["changed"]
    first.sync()
    second.sync()
    assert on_disk(second, "ops/a.md") == getattr(conflict, keep).text
    assert second.conflicts().conflicts == []
    assert_clean(second.root)
    refused(Code.NOT_FOUND, second.resolve, "ops/a.md", keep)


def test_each_version_has_the_changes_that_did_not_clash_and_names_its_author(machines):
    text = "{}\n\nport {}\n\n{}\n".format
    first, second = machines(2)
    first.memoize("a.md", text("old", 80, "old"))
    first.sync()
    second.sync()
    for kb, name, content in (
        (first, "ann", text("new", 81, "old")),
        (second, "bo", text("old", 82, "new")),
    ):
        save(kb, "a.md", content)
        git(kb.root, "-c", f"user.name={name}", "commit", "-am", "Edit", f"--author={name} <a@b.c>")
    for kb in (first, second, first):
        kb.sync()
    [conflict] = first.conflicts(details=True).conflicts
    authors = {side.text: side.actor for side in (conflict.current, conflict.copy)}
    assert authors.keys() == {text("new", 81, "new"), text("new", 82, "new")}
    assert "ann" in authors[text("new", 81, "new")]
    assert "bo" in authors[text("new", 82, "new")]


def test_keeping_both_has_shared_lines_once_and_keeps_the_encoding(clash):
    kb, _ = clash(versions=[text.replace("\n", "\r\n").encode("utf-16") for text in VERSIONS])
    kb.resolve(kb.conflicts().conflicts[0].copy.path, "both")
    lines = (kb.root / "ops/a.md").read_bytes().decode("utf-16").split("\r\n")
    assert [lines.count(line) for line in ("port 81", "port 82", "# Ports", "The end.")] == [1] * 4


def test_keeping_both_attachments_gives_the_copy_a_name_of_its_own(clash):
    kb, _ = clash("logo.png", [b"\0a", b"\0b", b"\0c"])
    assert kb.conflicts("logo.png").conflicts[0].copy.text is None
    kb.resolve("logo.png", "both")
    kept = {file.name: file.read_bytes() for file in kb.root.glob("*.png")}
    assert (set(kept), set(kept.values())) == ({"logo.png", "logo-2.png"}, {b"\0b", b"\0c"})


def test_given_text_is_checked_like_any_write(clash):
    kb, _ = clash()
    version = kb.conflicts().conflicts[0].current.version
    refused(Code.INVALID_FRONTMATTER, kb.resolve, "ops/a", text="---\na: b: c\n---\n")
    refused(Code.VERSION_MISMATCH, kb.resolve, "ops/a", text="Text", if_version="0" * 40)
    refused(Code.INVALID_ARGUMENT, kb.resolve, "ops/a", "mine")
    assert kb.acting_as("agent:ada").resolve("ops/a.md", "copy").proposal
    kb.resolve("ops/a", text="port 83\n", if_version=version)
    assert (on_disk(kb, "ops/a.md"), kb.conflicts().conflicts) == ("port 83\n", [])


def test_editing_starts_from_both_versions_and_a_refused_edit_is_not_lost(
    clash, cli, monkeypatch, tmp_path
):
    kb, _ = clash()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "sed -i.bak s/end/close/")
    error = cli("-C", kb.root, "resolve", "ops/a", "--edit", "--json").json["error"]
    [rescued] = tmp_path.glob("gitmem-*.md")
    assert error["code"] == "conflict_markers"
    assert str(rescued) in error["hint"]
    assert "The close." in rescued.read_text()
    monkeypatch.setenv("EDITOR", "sed -i.bak -e /81/d -e '/^[<=>]/d'")
    assert cli("-C", kb.root, "resolve", "ops/a", "--edit").code == 0
    assert on_disk(kb, "ops/a.md") == PAGE(82)


def test_with_no_terminal_it_asks_for_a_way_and_does_not_wait(clash, cli):
    kb, _ = clash()
    assert cli("-C", kb.root, "resolve", "ops/a").code == 2


def test_several_copies_and_a_page_that_has_gone(kb):
    for digit in "12":
        save(kb, f"a.conflict-{digit * 8}.md", f"version {digit}\n")
    kb.commit()
    assert [conflict.current for conflict in kb.conflicts().conflicts] == [None, None]
    refused(Code.INVALID_ARGUMENT, kb.resolve, "a", "copy")
    kb.resolve("a", "both")
    assert on_disk(kb, "a.md") == "version 1\nversion 2\n"


def test_a_copy_whose_path_is_now_a_folder_gets_another_name(kb):
    save(kb, "d/a.md", "page")
    save(kb, "d.conflict-12345678", "file")
    kb.commit()
    kb.resolve("d.conflict-12345678", "copy")
    assert (on_disk(kb, "d-2"), on_disk(kb, "d/a.md")) == ("file", "page")
