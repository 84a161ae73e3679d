"""`check --range` and `check --strict`, as a pull request's job runs them."""

import pytest

from tests.bases import refused, save
from tests.programs import git
from tests.replicas import commit_with_git

SECRET = "ghp_" + "x7Kq9ZrT2mWv5LbN8cYd3HfJ6gPs1AeU4oRi"


def found(checked):
    return [(problem.path, problem.code) for problem in checked.problems]


@pytest.fixture
def branch(kb):
    git(kb.root, "switch", "-c", "topic")
    return kb


def test_a_secret_that_was_added_and_removed_is_found(branch, cli, monkeypatch):
    leak = commit_with_git(branch.root, {"keys.md": f"# Keys\n{SECRET}\n"})
    commit_with_git(branch.root, {"keys.md": "Ask for it.\n"})
    git(branch.root, "switch", "--detach")
    monkeypatch.setenv("PATH", "")
    assert cli("-C", branch.root, "check").code == 0
    for commits in ("main..HEAD", "main...topic", "main..", f"{'0' * 40}..refs/heads/topic"):
        done = cli("-C", branch.root, "check", "--range", commits)
        assert done.code == 1 and f"keys.md:2: secret_detected: in commit {leak[:8]}" in done.out
        assert SECRET not in done.out
    assert branch.check(range=f"{leak}..HEAD").problems == []
    assert branch.check("gitmem.yaml", range="main..HEAD").problems == []


def test_messages_dot_files_and_merged_branches_are_searched(branch):
    commit_with_git(branch.root, {".env": SECRET})
    commit_with_git(branch.root, {".env": None}, f"Drop {SECRET}")
    git(branch.root, "switch", "main")
    before = commit_with_git(branch.root, {"a.md": "Text.\n"})
    git(branch.root, "merge", "topic")
    checked = branch.check(range=f"{before}..main")
    assert found(checked) == [(".env", "secret_detected"), ("its message", "secret_detected")]


def test_the_files_are_those_of_the_last_commit_and_a_secret_is_named_once(branch):
    commit_with_git(branch.root, {"keys.md": SECRET, "a.md": "[[absent]]\n", ".hid/b.md": "[[x]]"})
    git(branch.root, "switch", "main")
    save(branch, "unsaved.md", "[[nowhere]]\n")
    checked = branch.check(range="main..topic")
    assert found(checked) == [("a.md", "broken_link"), ("keys.md", "secret_detected")]


def test_a_base_in_a_folder_of_a_larger_repository(tmp_path, cli):
    git(tmp_path, "init")
    first = commit_with_git(tmp_path, {"memory/gitmem.yaml": "format: 1\n"})
    commit_with_git(tmp_path, {"memory/keys.md": SECRET, "app.py": SECRET + "# Another file"})
    commit_with_git(tmp_path, {"memory/keys.md": None})
    done = cli("-C", tmp_path / "memory", "check", "--range", f"{first}..HEAD", "--json")
    assert [problem["path"] for problem in done.json["problems"]] == ["keys.md"]


def test_a_range_that_cannot_be_checked_never_passes(branch, tmp_path, cli):
    for number in range(3):
        commit_with_git(branch.root, {"a.md": f"Version {number}.\n"})
    refused("invalid_argument", branch.check, range="main")
    refused("invalid_argument", branch.check, range="main..HEAD", staged=True)
    refused("not_found", branch.check, range="absent..HEAD")
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", branch.root.as_uri(), "shallow")
    done = cli("-C", tmp_path / "shallow", "check", "--range", "origin/main..HEAD")
    assert done.code == 1 and "shallow" in done.err
    (tmp_path / "plain").mkdir()
    assert cli("-C", tmp_path / "plain", "check", "--range", "a..b").code != 0


def test_strict_fails_on_warnings(kb, cli):
    assert cli("-C", kb.root, "check", "--strict").code == 0
    save(kb, "a.md", "See [[absent]].\n")
    assert cli("-C", kb.root, "check").code == 0
    done = cli("-C", kb.root, "check", "--strict", "--json")
    assert (done.code, done.json["errors"], done.json["warnings"]) == (1, 0, 1)
