"""Git's settings from every place that git reads, with git on PATH and without."""

from contextlib import contextmanager

import pytest

from gitmem.git.gitconfig import GitConfig
from tests.bases import refused, save
from tests.programs import git, run_git
from tests.replicas import assert_at_rest, committed


@pytest.fixture(params=["with git", "without git"])
def as_gitmem(request, monkeypatch):
    @contextmanager
    def enter():
        with monkeypatch.context() as patch:
            if request.param == "without git":
                patch.setenv("PATH", "")
            yield

    return enter


@pytest.fixture
def user_config(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return tmp_path / "gitconfig"


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("onbranch:main", True),
        ("onbranch:ma*", True),
        ("onbranch:draft", False),
        ("hasconfig:remote.*.url:https://work.example/**", True),
        ("hasconfig:remote.*.url:https://home.example/**", False),
        ("gitdir:kb/", True),
        ("gitdir/i:KB/", True),
        ("gitdir:other/", False),
    ],
)
def test_conditional_includes(kb, user_config, as_gitmem, condition, holds):
    git(kb.root, "remote", "add", "origin", "https://work.example/team/kb.git")
    user_config.write_text(f'[user]\nname = Usual\n[includeIf "{condition}"]\npath = work\n')
    for name in ("Work", "Changed"):
        user_config.with_name("work").write_text(f"[user]\nname = {name}\n")
        with as_gitmem():
            kb.memoize(f"{name}.md", "Text.\n")
        author = git(kb.root, "log", "-1", "--format=%an")
        assert author == git(kb.root, "config", "user.name") == (name if holds else "Usual")


def test_settings_in_the_environment_win(kb, as_gitmem, monkeypatch):
    git(kb.root, "config", "url.A.insteadOf", "a:")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "URL.A.InsteadOf")
    for start in ("b:", "c:"):
        monkeypatch.setenv("GIT_CONFIG_VALUE_0", start)
        with as_gitmem():
            config = GitConfig(kb.root / ".git")
        assert config.values("url.A.insteadOf") == ["a:", start]
        assert config.rewritten(f"{start}x") == git(kb.root, "ls-remote", "--get-url", f"{start}x")


@pytest.mark.parametrize("where", ["usual", "named"])
def test_the_users_global_ignore_file_counts(kb, user_config, temporary_home, as_gitmem, where):
    kb.memoize("private-tracked.md", "Tracked before.\n")
    file = temporary_home / ".config/git/ignore"
    if where == "named":
        file = temporary_home / "ignored"
        user_config.write_text("[core]\nexcludesFile = ~/ignored\n")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("private-*.md\nscratch/\n")
    save(kb, ".gitignore", "!private-wanted.md\n")
    for name in ("private-plan.md", "private-wanted.md", "private-tracked.md", "scratch/a.md"):
        save(kb, name, "By hand.\n")
    with as_gitmem():
        assert kb.commit().paths == [".gitignore", "private-tracked.md", "private-wanted.md"]
        refused("path_ignored", kb.memoize, "private-new.md", "Text.")
    assert run_git(kb.root, "check-ignore", "private-plan.md").returncode == 0
    assert_at_rest(kb)


def test_a_filter_in_the_users_global_attributes_holds_the_file(kb, temporary_home):
    file = temporary_home / ".config/git/attributes"
    file.parent.mkdir(parents=True)
    file.write_text("*.vault.md filter=crypt\n")
    save(kb, "keys.vault.md", "Meant to be encrypted.\n")
    assert [problem.code for problem in kb.commit().held] == ["unsupported_file"]
    assert "keys.vault.md" not in committed(kb)
