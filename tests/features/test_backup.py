import pytest

from gitmem import Code, KnowledgeBase, system
from tests.bases import hits, refused, save
from tests.programs import assert_clean, git


@pytest.fixture
def filled(kb):
    kb.memoize("kilns", "Kilns are hot.")
    kb.acting_as("agent:ada", user="ann").memoize("diary", "Private words.")
    return kb


def files(folder):
    return {file.name: (file.read_bytes(), file.stat().st_ino) for file in folder.glob("*.bundle")}


def only_copies(kb):
    checks = kb.doctor(offline=True).checks
    return [each.folder for each in checks if (each.check, each.status) == ("copies", "warning")]


def test_a_backup_restores_everything(filled, tmp_path, cli):
    filled.token.create("ann", "member", git=True)
    filled.config("sync.interval", 7, local=True)
    save(filled, "unsaved.md", "A hand edit.")
    assert cli("-C", filled.root, "backup", tmp_path / "backup").code == 0
    assert system.WINDOWS or not (tmp_path / "backup").stat().st_mode & 0o077
    assert cli("init", tmp_path / "new", "--from", tmp_path / "backup").code == 0
    with KnowledgeBase.open(tmp_path / "new") as new:
        assert (new.head, new.token.ls()) == (filled.head, filled.token.ls())
        assert (hits(new, "hand edit"), hits(new, "private")) == (["unsaved.md"], [])
        assert hits(new.acting_as("human:ann"), "private") == ["@user-ann/diary.md"]
        assert new.config("sync.interval").value == 7
        assert_clean(new.root)
        assert_clean(new.root / "@user-ann")


def test_git_reads_the_bundles(filled, tmp_path):
    filled.backup(tmp_path / "backup")
    git(filled.root, "bundle", "verify", tmp_path / "backup/shared.bundle")
    git(tmp_path, "clone", "backup/user-ann.bundle", "ann")
    assert "Private words." in (tmp_path / "ann/diary.md").read_text()


def test_a_repeat_writes_only_what_changed_or_is_damaged(filled, tmp_path):
    folder = tmp_path / "backup"
    assert filled.backup(folder).written == ["shared", "user-ann"]
    first = files(folder)
    assert filled.backup(folder).written == [] and files(folder) == first
    (folder / "user-ann.bundle").write_bytes(first["user-ann.bundle"][0][:-9])
    error = refused(Code.CORRUPT_REPOSITORY, KnowledgeBase.init, tmp_path / "new", from_=folder)
    assert "user-ann.bundle" in error.message and not (tmp_path / "new").exists()
    assert filled.backup(folder).written == ["user-ann"]
    filled.erase(text="kilns", yes=True)
    filled.person.rm("ann", delete_private=True)
    again = filled.backup(folder)
    assert (again.written, again.left_over) == (["shared"], ["user-ann.bundle"])
    with KnowledgeBase.init(tmp_path / "new", from_=folder) as new:
        assert "kilns" not in git(new.root, "log", "-p").lower() and not list(new.root.glob("@*"))


def test_nothing_is_written_over(filled, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.png").touch()
    refused(Code.ALREADY_EXISTS, filled.backup, tmp_path / "photos")
    refused(Code.INVALID_ARGUMENT, filled.backup, filled.root / "backup")
    refused(Code.FORBIDDEN, filled.acting_as("human:bo").backup, tmp_path / "backup")
    filled.backup(tmp_path / "backup")
    with KnowledgeBase.init(tmp_path / "other") as other:
        refused(Code.ALREADY_EXISTS, other.backup, tmp_path / "backup")
        refused(Code.ALREADY_EXISTS, KnowledgeBase.init, other.root, from_=tmp_path / "backup")


def test_the_doctor_warns_of_an_only_copy(filled, tmp_path, hub):
    assert only_copies(filled) == ["", "@user-ann"]
    filled.backup(tmp_path / "backup")
    assert only_copies(filled) == []
    filled.memoize("newer", "Since the backup.")
    filled.remote(hub)
    assert only_copies(filled) == [""]
    filled.sync()
    assert only_copies(filled) == []
