"""What only Windows does. On other systems these are not collected."""

import os
import subprocess
import sys
import threading

import pytest

from gitmem import KnowledgeBase, system
from gitmem.git import housekeeping
from gitmem.git.remote import child
from gitmem.git.remote.addresses import local_path
from tests.bases import command_line, eventually, hits, on_disk, save
from tests.erased import traces
from tests.programs import git
from tests.replicas import assert_at_rest, committed, held, store

AWKWARD = "Größe 象 🦓\nCtrl-Z \x1a and on.\n"


def test_a_page_that_is_open_elsewhere_is_stored_now_and_written_later(kb):
    kb.memoize("a.md", "One.\n")
    kb.memoize("b.md", "Two.\n")
    with open(kb.root / "a.md"), open(kb.root / "b.md"):
        kb.append("a.md", "A walrus.")
        kb.rm("b.md")
        assert not kb.commit().changed
        assert hits(kb, "walrus") == ["a.md"] and "b.md" not in committed(kb)
        assert held(kb) == {"a.md": "not_written", "b.md": "not_written"}
        assert "close the program" in kb.status().held[0].message
    assert_at_rest(kb)
    assert on_disk(kb, "a.md") == "One.\nA walrus.\n" and not (kb.root / "b.md").exists()


@pytest.mark.parametrize("name", ["refs/heads/main", "index"])
def test_a_write_waits_for_a_reader_of_gits_files(kb, name):
    with open(kb.root / ".git" / name) as reader:
        threading.Timer(0.3, reader.close).start()
        kb.memoize("a.md", "Text.\n")
    assert_at_rest(kb)


def test_a_read_only_page_is_changed_and_stays_so(kb):
    kb.memoize("a.md", "One.\n")
    (kb.root / "a.md").chmod(0o444)
    kb.append("a.md", "Two.")
    assert on_disk(kb, "a.md") == "One.\nTwo.\n" and not os.access(kb.root / "a.md", os.W_OK)


def test_another_reader_keeps_neither_packing_nor_erasure_from_deleting(kb):
    kb.memoize("a.md", "A walrus met Zorblax.\n")
    git(kb.root, "gc", "--quiet")
    with KnowledgeBase.open(kb.root) as reader:
        reader.reindex()
        assert hits(reader, "zorblax") == ["a.md"]
        kb.erase(text="zorblax", yes=True)
        assert hits(reader, "walrus") == ["a.md"]
        assert traces(kb.root, "zorblax") == []
        for number in range(5):
            kb.memoize(f"{number}.md", "Text.")
        housekeeping.tidy(store(kb).repository.git_dir, wait=True)
        assert len(list(kb.root.glob(".git/objects/pack/*.pack"))) == 1
    assert_at_rest(kb)


def test_pipes_carry_utf8_and_the_line_ends_as_they_are(kb):
    line = command_line("-C", kb.root)
    given = AWKWARD.encode()
    subprocess.run([*line, "memoize", "象", "--file", "-"], input=given, check=True)
    assert (kb.root / "象.md").read_bytes() == given
    assert subprocess.check_output([*line, "get", "象"]) == given


def test_the_null_device_is_no_terminal(kb):
    line = command_line("-C", kb.root, "memoize", "a")
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert done.returncode == 1 and b"error: " in done.stderr


def test_a_checkout_with_crlf_commits_lf(kb):
    git(kb.root, "config", "core.autocrlf", "true")
    kb.memoize("a.md", "One.\n")
    assert (kb.root / "a.md").read_bytes() == b"One.\r\n"
    save(kb, "a.md", "One.\r\nTwo.\r\n")
    kb.commit()
    assert committed(kb)["a.md"] == "One.\nTwo.\n"


@pytest.mark.parametrize("url", [r"C:\a b\hub", "C:/a b/hub", "file:///C:/a%20b/hub"])
def test_a_drive_is_no_ssh_host(url):
    assert str(local_path(url)) == r"C:\a b\hub"
    assert local_path("host:hub") is None


def test_a_command_keeps_its_backslashes_and_is_not_sought_in_this_folder(tmp_path, monkeypatch):
    words = system.split_command(r'"C:\Program Files\m.exe" C:\data #1')
    assert words == [r"C:\Program Files\m.exe", r"C:\data", "#1"]
    (tmp_path / "model.cmd").touch()
    monkeypatch.chdir(tmp_path)
    assert system.which("model") is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert system.split_command("model -p") == [str(tmp_path / "model.cmd"), "-p"]


def test_a_child_is_fed_read_and_ended_when_silent():
    echo = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit('bad')"
    given = AWKWARD.encode() * 20_000
    done = child.run([sys.executable, "-c", echo], 60, given=given)
    assert (done.output, done.failed, done.said) == (given, True, "bad")
    with pytest.raises(TimeoutError):
        child.run([sys.executable, "-c", "import time; time.sleep(600)"], 0.2, given=given)


def test_the_task_runs_the_daemon_with_no_console(kb, cli):
    from xml.etree import ElementTree

    made = cli("-C", kb.root, "service", "--install", "--json").json
    action = ElementTree.parse(made["file"]).find(".//{*}Exec")
    with subprocess.Popen(" ".join(part.text for part in action)) as task:
        try:
            save(kb, "a.md", "By hand.\n")
            eventually(lambda: "a.md" in committed(kb), 180)
        finally:
            task.kill()
    with open(made["file"].removesuffix(".xml") + ".log") as log:
        eventually(lambda: "stopped" in log.read())
