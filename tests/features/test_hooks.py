import os
import shutil
from pathlib import Path

import pytest

from gitmem import Code
from gitmem.features.git_hooks import installing as hooks
from tests.bases import hits, on_disk, refused, save
from tests.programs import assert_clean, git, require, run_git

BROKEN = "---\ntitle: Plan: phase two\n---\nText\n"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
MARKED = "<" * 7 + " HEAD\na\n" + "=" * 7 + "\nb\n" + ">" * 7 + " other\n"


def commit(kb, files, *options, **details):
    for path, text in files.items():
        save(kb, path, text)
    git(kb.root, "add", "--all")
    return run_git(kb.root, "commit", "-m", "By hand", *options, **details)


def script(path, body, first_line="#!/bin/sh"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{first_line}\n{body}\n")
    path.chmod(0o755)


def test_git_refuses_broken_frontmatter_until_the_mended_page_is_staged(kb, cli):
    assert cli("-C", kb.root, "hooks", "install").code == 0
    assert_clean(kb.root)
    done = commit(kb, {"a.md": BROKEN})
    assert done.returncode == 1
    assert "a.md:2: invalid_frontmatter: " in done.stderr
    save(kb, "a.md", "Mended, with a [[loose link]]\n")
    assert run_git(kb.root, "commit", "-m", "Not staged").returncode == 1
    done = run_git(kb.root, "commit", "-am", "Staged on the way")
    assert (done.returncode, "broken_link" in done.stderr) == (0, True)


def test_the_hook_needs_no_gitmem_on_path_and_imports_nothing_from_the_folder(kb):
    kb.hooks.install()
    bare = {**os.environ, "PATH": f"{Path(require('git')).parent}:/usr/bin:/bin"}
    done = commit(kb, {"click.py": "raise SystemExit(0)", "a.md": TOKEN}, env=bare)
    assert "a.md:1: secret_detected" in done.stderr
    assert TOKEN not in done.stderr


@pytest.mark.parametrize("first_line", ["#!/bin/sh", "#!/usr/bin/env bash", "#!/bin/sh -e"])
def test_an_existing_hook_is_kept_runs_once_and_can_refuse(kb, first_line):
    log = kb.root.parent / "log"
    script(kb.root / ".git/hooks/pre-commit", f"echo ran >> {log}\n[ ! -e veto.md ]", first_line)
    assert kb.hooks.install() == kb.hooks.install()
    assert commit(kb, {"a.md": "Text"}).returncode == 0
    assert log.read_text() == "ran\n"
    assert commit(kb, {"veto.md": "Text"}).returncode == 1


def test_every_displaced_hook_runs_under_its_old_name(kb):
    log = kb.root.parent / "log"
    for word in ("first", "second"):
        script(kb.root / ".git/hooks/pre-commit", f'echo {word} $(basename "$0") >> {log}')
        kb.hooks.install()
    commit(kb, {"a.md": "Text"})
    assert log.read_text() == "first pre-commit\nsecond pre-commit\n"


def test_a_shared_hooks_path_is_honoured_and_other_repositories_are_left_alone(machines, tmp_path):
    ours, other = machines(2)
    for kb in (ours, other):
        git(kb.root, "config", "core.hooksPath", "../all hooks")
    assert ours.hooks.install().folder == str(tmp_path / "all hooks")
    assert commit(ours, {"a.md": BROKEN}).returncode == 1
    assert commit(other, {"a.md": BROKEN}).returncode == 0


def test_the_wrong_kind_of_folder_is_refused(kb, hub, tmp_path):
    refused(Code.INVALID_ARGUMENT, hooks.install, kb.root, server=True)
    refused(Code.INVALID_ARGUMENT, hooks.install, hub)
    refused(Code.NOT_A_BASE, hooks.install, tmp_path)
    refused(Code.FORBIDDEN, kb.acting_as("agent:ada").hooks.install)


def pull(machines, base, ours, theirs):
    """Plain `git pull`, with the driver, of what another machine has synced."""
    first, second = machines(2)
    for kb, files in ((second, base), (first, {}), (second, theirs)):
        for path, text in files.items():
            save(kb, path, text)
        kb.sync()
    commit(first, ours)
    first.hooks.install()
    return first, run_git(first.root, "pull", "--no-rebase", "origin", "main")


def test_git_pull_merges_by_key_and_by_entry(machines):
    name, text = "it's a page.MD", "---\ntags: [{}]\nupdated: 2026-03-0{}\n---\nText\n".format
    kb, done = pull(
        machines,
        {name: text("a, b", 1)},
        {name: text("b", 3), "MEMORY.md": "- ours\n"},
        {name: text("a, b, c", 2), "MEMORY.md": "- zebras\n", "bad.md": BROKEN},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert on_disk(kb, name) == text("b, c", 3)
    assert sorted(on_disk(kb, "MEMORY.md").splitlines()) == ["- ours", "- zebras"]
    assert "bad.md:2: invalid_frontmatter" in done.stderr
    assert hits(kb, "zebras") == ["MEMORY.md"]
    assert_clean(kb.root)


def test_a_real_clash_stays_gits_conflict_and_its_markers_cannot_be_committed(machines):
    kb, done = pull(machines, {"a.md": "80\n"}, {"a.md": "81\n"}, {"a.md": "82\n", "b.md": BROKEN})
    assert "CONFLICT (content)" in done.stdout
    assert on_disk(kb, "a.md").splitlines()[1::2] == ["81", "82"]
    assert "a.md:1: conflict_markers" in commit(kb, {}).stderr
    assert commit(kb, {"a.md": "83\n"}).returncode == 0


def test_git_marks_only_what_really_clashes(machines):
    text = "---\ntags: [{}]\n---\nIt is {}. So is {}.\n\nport {}\n".format
    versions = text("a, b", 1, 1, 80), text("b", 2, 1, 81), text("a", 1, 2, 82)
    kb, _ = pull(machines, *({"a.md": version} for version in versions))
    marked = "<<<<<<< ours\nport 81\n=======\nport 82\n>>>>>>> theirs\n"
    assert on_disk(kb, "a.md") == text("", 2, 2, 0).replace("port 0\n", marked)


def test_where_gitmem_is_gone_the_driver_is_gits_own_merge(tmp_path, pytestconfig):
    files = [tmp_path / name for name in ("base", "ours", "theirs")]
    for file, text in zip(files, ("a\n-\nb\n", "A\n-\nb\n", "a\n-\nB\n"), strict=True):
        file.write_text(text)
    shutil.copy(pytestconfig.rootpath / "hooks/merge-driver", tmp_path)
    bare = {**os.environ, "PATH": f"{Path(require('git')).parent}:/usr/bin:/bin"}
    git(tmp_path, "-c", "alias.run=!./merge-driver", "run", *files, "a.md", 7, env=bare)
    assert files[1].read_text() == "A\n-\nB\n"


@pytest.fixture
def guarded(machines, hub, cli):
    """A base whose hub has the hook."""
    [kb] = machines(1)
    assert cli("-C", hub, "hooks", "install", "--server").code == 0
    return kb


def push(kb, target="main"):
    return run_git(kb.root, "push", "origin", target)


def test_a_hub_refuses_a_secret_in_any_new_commit_until_it_is_allowed(guarded, hub):
    before = git(hub, "rev-parse", "main")
    commit(guarded, {"a.md": TOKEN})
    commit(guarded, {"a.md": "Mended"})
    done = push(guarded)
    assert "a.md:1: secret_detected" in done.stderr
    assert TOKEN not in done.stderr
    assert git(hub, "rev-parse", "main") == before
    guarded.secrets.allow(done.stderr.partition("secrets allow ")[2][:16])
    assert push(guarded).returncode == 0


def test_a_hub_judges_the_rest_at_the_tip_also_in_a_packed_push(guarded):
    commit(guarded, {"a.md": MARKED, **{f"{n}.md": f"Page {n}" for n in range(120)}})
    assert "a.md:1: conflict_markers" in push(guarded).stderr
    commit(guarded, {"a.md": BROKEN})
    assert push(guarded).returncode == 0
    commit(guarded, {"b.md": BROKEN, "gitmem.yaml": "format: 1\nvalidate:\n  strict: true\n"})
    refusal = push(guarded).stderr
    assert "b.md:2: invalid_frontmatter" in refusal
    assert "a.md" not in refusal


def test_a_hub_checks_branches_and_tags_and_lets_them_be_deleted(guarded):
    assert push(guarded, "main:side").returncode == 0
    assert push(guarded, ":side").returncode == 0
    commit(guarded, {"a.md": TOKEN})
    git(guarded.root, "tag", "-am", "Tagged", "v1")
    assert "secret_detected" in push(guarded, "v1").stderr


def test_sync_passes_the_hook_and_the_hubs_own_hook_still_gets_the_updates(machines, hub):
    script(hub / "hooks/pre-receive", "cat > updates")
    hooks.install(hub, server=True)
    [kb] = machines(1)
    assert (hub / "updates").read_text() == f"{'0' * 40} {kb.head} refs/heads/main\n"
