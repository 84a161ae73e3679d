"""A base at the root of a repository of source code."""

import shutil

import pytest

from gitmem import KnowledgeBase
from tests.bases import hits, on_disk, refused, save
from tests.programs import git
from tests.replicas import commit_with_git, committed, every_object, plain_clone

SOURCE = "one = 1\n\ntwo = 2\n\nthree = 3\n"


@pytest.fixture(params=["with the setting", "without it"])
def project(request, hub):
    """Without the setting, it is as earlier versions left it."""
    folder = plain_clone(hub, "project")
    commit_with_git(folder, {"app.py": SOURCE, "old.py": "", "README.md": "# App\n"})
    if request.param == "without it":
        commit_with_git(folder, {"gitmem.yaml": "format: 1\n"})
    git(folder, "push", "-u", "origin", "main")
    (folder / "draft.py").write_text("half written\n")
    with KnowledgeBase.init(folder, yes=True) as base:
        base.sync()
        yield base


def test_only_pages_are_taken_in(project, hub):
    save(project, "app.py", "half written\n")
    save(project, ".github/issue.md", "half written\n")
    save(project, "docs/plan.md", "A walrus.\n")
    (project.root / "old.py").unlink()
    done = project.sync()
    assert (done.pushed, done.held, hits(project, "walrus")) == (1, [], ["docs/plan.md"])
    shutil.rmtree(project.root / ".git" / "gitmem")
    with KnowledgeBase.open(project.root) as again:
        assert again.sync().pushed == 0
    assert "half written" not in every_object(hub) and "old.py" in committed(project)
    changes = git(project.root, "status", "--porcelain").split()
    assert changes == ["M", "app.py", "D", "old.py", "??", ".github/", "??", "draft.py"]


def test_a_persons_commit_is_never_pushed_and_pulls_go_on(project, hub):
    other = plain_clone(hub)
    commit_with_git(other, {"news.md": "News.\n"})
    git(other, "push")
    commit_with_git(project.root, {"README.md": "Not ready.\n"})
    project.memoize("a.md", "A page.\n")
    for options in ({}, {"squash": True}):
        assert "git push" in refused("held", project.sync, **options).hint
    assert "Not ready" not in every_object(hub) and on_disk(project, "news.md") == "News.\n"
    git(project.root, "push")
    project.memoize("b.md", "Another.\n")
    assert project.sync().pushed == 1


def test_code_amended_into_a_commit_of_gitmems_is_not_pushed(project, hub):
    project.memoize("a.md", "A page.\n")
    git(project.root, "add", "draft.py")
    git(project.root, "commit", "--amend", "--no-edit")
    refused("held", project.sync)
    assert "half written" not in every_object(hub)


@pytest.mark.parametrize("state", ["saved", "committed"])
def test_code_is_pulled_only_where_nothing_here_changed_it(project, hub, state):
    other = plain_clone(hub)
    commit_with_git(other, {"app.py": SOURCE.replace("1", "11")})
    git(other, "push")
    assert project.sync().pulled == 1 and "11" in on_disk(project, "app.py")
    commit_with_git(other, {"app.py": SOURCE})
    git(other, "push")
    mine = SOURCE.replace("1", "11").replace("3", "33")
    save(project, "app.py", mine)
    if state == "committed":
        git(project.root, "commit", "-am", "Mine")
    head = project.head
    assert "git pull" in refused("held", project.sync).hint
    assert (project.head, on_disk(project, "app.py")) == (head, mine)


def test_a_clone_is_as_careful_and_the_setting_lifts_it(project, hub, tmp_path):
    refused("invalid_argument", project.remote, branch="memory")
    with KnowledgeBase.clone(hub, tmp_path / "second") as second:
        save(second, "new.py", "pass\n")
        save(second, ".env.example", "")
        assert second.sync().pushed == 0
        assert ".env.example" in git(second.root, "status", "--porcelain")
        (second.root / ".env.example").unlink()
        second.config("sync.files", "all")
        assert second.commit().paths == ["new.py"]


def test_a_script_saved_in_an_ordinary_base_is_an_attachment(machines):
    a, b = machines(2)
    commit_with_git(a.root, {"tool.py": "pass\n"})
    shutil.rmtree(a.root / ".git" / "gitmem")
    with KnowledgeBase.open(a.root) as again:
        save(again, "Makefile", "all:\n")
        assert again.sync().pushed == 2
    assert b.sync().pulled == 2
