import pytest

from gitmem.git.project import project_of
from gitmem.model import projects
from gitmem.model.paths import is_hidden, unsafe_reason
from tests.programs import git


@pytest.fixture
def repo(tmp_path):
    git(tmp_path, "init", "Atlas Work")
    return tmp_path / "Atlas Work"


def test_every_form_of_one_remote_gives_one_id(repo):
    for url in (
        "git@example.invalid:acme/atlas.git",
        "example.invalid:Acme/Atlas",
        "https://example.invalid/acme/atlas",
        "https://ann:pass/word@example.invalid:8443/acme/atlas.git/",
        "https://example.invalid/scm/ACME/atlas.git?token=1",
        "ssh://git@example.invalid:7999/acme/atlas.git",
        "ssh://git@[::1]:22/~acme/atlas",
        "git://example.invalid/group/acme/atlas.git",
        "https://example.invalid/org/acme/_git/atlas",
        "git@example.invalid:v3/org/acme/atlas",
        "/srv/git/acme/atlas.git",
        "file:///srv/acme/atlas/.git",
        "../acme/atlas",
    ):
        git(repo, "config", "remote.origin.url", url)
        assert project_of(repo) == "acme/atlas", url


def test_origin_comes_first_and_short_forms_are_spelt_out(repo):
    git(repo, "remote", "add", "backup", "work:atlas")
    git(repo, "config", "url.git@example.invalid:acme/.insteadOf", "work:")
    assert project_of(repo) == "acme/atlas"
    git(repo, "remote", "add", "origin", "git@example.invalid:ann/atlas.git")
    git(repo, "remote", "set-url", "--add", "origin", "git@example.invalid:mirror/copy.git")
    assert project_of(repo) == "ann/atlas"


def test_subfolders_and_worktrees_are_the_same_project(repo, tmp_path):
    git(repo, "commit", "--allow-empty", "-m", "Start")
    git(repo, "worktree", "add", tmp_path / "fix-7")
    places = [repo, repo / "src" / "not yet made", tmp_path / "fix-7"]
    assert {project_of(place) for place in places} == {"Atlas Work"}
    git(repo, "remote", "add", "origin", "git@example.invalid:acme/atlas.git")
    assert {project_of(place) for place in places} == {"acme/atlas"}
    git(repo, "config", "gitmem.project", "maps")
    assert {project_of(place) for place in places} == {"maps"}
    git(repo, "config", "gitmem.project", "")
    assert project_of(repo) == ""


def test_there_is_none_outside_a_repository_or_inside_the_base(kb, tmp_path):
    assert project_of(tmp_path) == project_of("no\0folder") == ""
    assert project_of(kb.root / "notes", kb.root) == ""


def test_a_page_names_the_whole_id_or_its_last_part():
    for claimed in ("acme/atlas", "Atlas", ""):
        assert projects.applies(claimed, "acme/atlas")
    for claimed in ("other/atlas", "acme", "las"):
        assert not projects.applies(claimed, "acme/atlas")
    assert not projects.applies("atlas", "")


def test_any_id_has_a_folder_of_its_own():
    assert projects.folder_for("acme/atlas") == "memory/projects/acme/atlas"
    ids = ["acme/.github", "acme/_github", "../..", "a//b", "a:b", "a?b", "nul", ".git", "é" * 200]
    folders = set(map(projects.folder_for, ids))
    assert len(folders) == len(ids)
    assert not any(is_hidden(folder) or unsafe_reason(folder) for folder in folders)
