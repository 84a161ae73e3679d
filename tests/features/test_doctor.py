import os
import re
import shutil
import zlib

import pytest

from gitmem import GitmemError, KnowledgeBase
from gitmem.errors import Code
from tests.programs import assert_clean, git
from tests.remotes import free_port


def faults(root, **options):
    """What a doctor in a new process would find, other than `ok` and an only copy."""
    with KnowledgeBase.open(root) as kb:
        diagnosis = kb.doctor(**options)
    found = [each for each in diagnosis.checks if each.status != "ok" and each.check != "copies"]
    assert diagnosis.healthy == all(each.status != "error" for each in found)
    assert all(each.hint for each in found if each.status != "repaired")
    return found


def summary(root, **options):
    return [(each.check, each.status) for each in faults(root, **options)]


def damage(root, revision, content=b""):
    name = git(root, "rev-parse", revision)
    file = root / ".git/objects" / name[:2] / name[2:]
    file.unlink()
    file.write_bytes(content)


def test_a_sound_base_is_left_as_it_is(kb, cli, tmp_path):
    head = kb.memoize("a.md", "One.").commit
    kb.backup(tmp_path / "backup")
    (kb.root / "b.md").write_text("Not yet committed.")
    done = cli("-C", kb.root, "doctor", "--json")
    assert (done.code, done.json["healthy"], kb.head) == (0, True, head)
    assert {each["check"]: each["status"] for each in done.json["checks"]} == dict.fromkeys(
        [
            "settings",
            "repository",
            "files",
            "locks",
            "index",
            "storage",
            "remote",
            "copies",
            "hooks",
            "daemon",
        ],
        "ok",
    )
    assert cli("-C", kb.root, "doctor").out.endswith("All is well\n")


def test_it_is_for_operators(kb):
    with pytest.raises(GitmemError) as caught:
        kb.acting_as("agent:ada").doctor()
    assert caught.value.code is Code.FORBIDDEN


def test_disposable_state_is_made_again_without_git(kb, monkeypatch):
    kb.memoize("a.md", "Kilns are hot.")
    shutil.rmtree(kb.root / ".git/gitmem")
    (kb.root / ".git/info/exclude").unlink()
    monkeypatch.setenv("PATH", "")
    assert set(summary(kb.root)) == {("files", "repaired"), ("index", "repaired")}
    assert summary(kb.root) == []


def test_a_cut_index_is_built_again(kb):
    kb.memoize("a.md", "Kilns are hot.")
    kb.reindex()
    for file in (kb.root / ".git/gitmem/index").glob("MAIN_*.*"):
        file.write_bytes(file.read_bytes()[:-1])
    assert summary(kb.root) == [("index", "repaired")]


def test_current_objects_are_put_back_from_the_folder(kb):
    kb.memoize("a/b.md", "One.")
    damage(kb.root, "HEAD:a/b.md", zlib.compress(b"blob 4\0Two."))
    damage(kb.root, "HEAD:a")
    damage(kb.root, "HEAD^{tree}")
    [found] = faults(kb.root)
    assert (found.status, "3 damaged objects" in found.message) == ("repaired", True)
    assert_clean(kb.root)


def test_history_is_put_back_from_the_remote(machines):
    [kb] = machines(1)
    kb.memoize("a.md", "One.")
    kb.memoize("a.md", "Two.", replace=True)
    kb.sync()
    damage(kb.root, "HEAD~:a.md")
    assert summary(kb.root) == []
    damage(kb.root, "HEAD~")
    assert summary(kb.root, offline=True) == [("repository", "error")]
    assert summary(kb.root, thorough=True) == [("repository", "repaired")]
    assert_clean(kb.root)


def test_an_emptied_branch_file_is_restored(kb):
    head = kb.memoize("a.md", "One.").commit
    (kb.root / ".git/refs/heads/main").write_text("")
    assert summary(kb.root) == [("repository", "repaired")]
    assert kb.head == head


def test_gits_lock_is_named_and_never_removed(kb, cli):
    lock = kb.root / ".git/index.lock"
    lock.touch()
    assert summary(kb.root) == [("locks", "warning")]
    os.utime(lock, (0, 0))
    done = cli("-C", kb.root, "doctor")
    assert (done.code, f"rm {lock}" in done.out, lock.exists()) == (1, True, True)


def test_a_pause_and_a_held_file_are_warnings(kb):
    (kb.root / "a.md").write_text("<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    assert [each.message for each in faults(kb.root)] == ["on hold: a.md"]
    git(kb.root, "switch", "-qc", "other")
    assert "git switch main" in faults(kb.root)[0].hint


def test_hooks_of_a_python_that_is_gone_are_installed_again(kb):
    kb.hooks.install()
    assert summary(kb.root) == []
    hook = kb.root / ".git/hooks/pre-commit"
    working = hook.read_text()
    hook.write_text(re.sub("\npython=.*", "\npython='/old venv/python'", working))
    assert summary(kb.root) == [("hooks", "repaired")]
    assert hook.read_text() == working
    hook.write_text("#!/bin/sh\n")
    assert summary(kb.root) == [("hooks", "warning")]


def test_bad_settings_are_named_wherever_they_are(kb, monkeypatch):
    (kb.root / "gitmem.yaml").write_text("format: 1\nsync:\n  intervall: 3\n")
    (kb.root / ".git/gitmem-local/settings.yaml").write_text("sync:\n  attempts: many\n")
    monkeypatch.setenv("GITMEM_WATCH_POLL", "perhaps")
    said = " ".join(each.message for each in faults(kb.root))
    assert all(word in said for word in ("gitmem.yaml:3", "sync.attempts", "GITMEM_WATCH_POLL"))


def test_a_remote_that_is_rewritten_or_away(machines, hub):
    [kb] = machines(1)
    kb.memoize("a.md", "One.")
    kb.sync()
    assert summary(kb.root) == []
    git(hub, "update-ref", "refs/heads/main", "main~")
    assert "force-pushed" in faults(kb.root)[0].message
    kb.remote(f"http://ada:hunter2@127.0.0.1:{free_port()}/kb.git")
    [found] = faults(kb.root)
    assert (found.check, found.status, "hunter2" in str(found)) == ("remote", "error", False)
    assert summary(kb.root, offline=True) == []


def test_private_sources_are_checked_too(kb):
    kb.acting_as("agent:ada", user="ann").memoize("@user-ann/a.md", "One.")
    faults(kb.root)
    damage(kb.root / "@user-ann", "HEAD:a.md")
    assert [(each.folder, each.status) for each in faults(kb.root)] == [("@user-ann", "repaired")]


def test_a_new_private_source_needs_no_repair(kb):
    kb.acting_as("agent:ada", user="ann").memoize("diet", "No walnuts.")
    assert [status for _, status in summary(kb.root) if status == "repaired"] == []
