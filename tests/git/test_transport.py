"""One contract, kept over every transport, and then what is special to a folder."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem.errors import Code, GitmemError
from gitmem.git.remote.transport import Fetched, Remote
from gitmem.git.repository import Repository
from tests.programs import git, require
from tests.remotes import add_hook, bare_hub, commit, new_repository, running_sshd, set_branch


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture
def hub(tmp_path):
    return bare_hub(tmp_path / "the hub's.git")


@pytest.fixture(params=["folder", "folder with hooks", "ssh"])
def url(request, hub, monkeypatch):
    if request.param == "ssh":
        server = request.getfixturevalue("sshd")
        monkeypatch.setenv("GIT_SSH_COMMAND", server.command())
        return server.url(hub)
    if request.param == "folder with hooks":
        add_hook(hub, "pre-receive", "true")
        return hub.as_uri()
    return str(hub)


@pytest.fixture
def ours(tmp_path):
    return new_repository(tmp_path / "ours")


@pytest.fixture
def theirs(tmp_path):
    return new_repository(tmp_path / "theirs")


def remote(url, repository, timeout=30):
    return Remote(str(url), repository.git_dir, timeout)


def failure(call, *arguments):
    with pytest.raises(GitmemError) as caught:
        call(*arguments)
    assert caught.value.hint
    return caught.value


def is_running(pid_file):
    command = [require("ps"), "-o", "stat=", "-p", pid_file.read_text().strip()]
    return subprocess.run(command, capture_output=True).stdout.strip()[:1] not in (b"", b"Z")


def test_commits_travel_both_ways_and_small_ones_leave_no_packs(url, hub, ours, theirs):
    assert remote(url, ours).fetch(None) == Fetched(None, "main")
    pages = {f"a/{number}.md": f"page {number}\n" * 60 for number in range(150)}
    first = commit(ours, None, pages)
    assert remote(url, ours).push("main", None, first)
    assert remote(url, theirs).fetch(None) == Fetched(first, "main")
    assert git(theirs.root, "for-each-ref") == ""

    set_branch(ours, first, "refs/remotes/origin/main")
    second = commit(theirs, first, {"a/7.md": pages["a/7.md"] + "more\n", "b/c/d.md": "new"})
    assert remote(url, theirs).push("main", first, second)
    assert remote(url, ours).fetch("main").head == second
    assert ours.read(second, "a/7.md").endswith(b"more\n")
    assert len(list(ours.git_dir.glob("objects/pack/*"))) == 2
    assert len(list(hub.glob("objects/pack/*.pack"))) == 1
    for folder in (ours.root, theirs.root, hub):
        git(folder, "fsck", "--strict", second)


def test_a_push_never_replaces_what_it_did_not_expect(url, hub, ours, theirs):
    first, other = commit(ours, None, {"a.md": "a"}), commit(theirs, None, {"b.md": "b"})
    assert not remote(url, ours).push("main", other, first)
    assert remote(url, ours).push("main", None, first)
    assert not remote(url, theirs).push("main", None, other)
    assert git(hub, "rev-parse", "main") == first
    # Asked again after a lost reply, it tells the truth.
    assert remote(url, ours).push("main", None, first)
    assert remote(url, theirs).push("main", first, other)
    git(hub, "fsck", "--strict")


def test_a_hooks_refusal_is_an_error_with_its_words(url, hub, ours):
    add_hook(hub, "pre-receive", "printf '\\033[31ma.md:1: secret_detected\\n' >&2; exit 1")
    error = failure(remote(url, ours).push, "main", None, commit(ours, None, {"a.md": "a"}))
    assert error.code is Code.PUSH_REJECTED
    assert error.message.endswith("\na.md:1: secret_detected")
    assert git(hub, "for-each-ref") == ""


def test_a_race_lost_during_the_push_is_false(url, hub, ours):
    first = commit(ours, None, {"a.md": "a"})
    rival = commit(ours, first, {"b.md": "b"})
    assert remote(url, ours).push("rival", None, rival)
    git(hub, "branch", "main", first)
    add_hook(hub, "pre-receive", f"echo {rival} > refs/heads/main")
    assert not remote(url, ours).push("main", first, commit(ours, first, {"c.md": "c"}))
    assert git(hub, "rev-parse", "main") == rival


def test_tags_and_commits_can_be_fetched(url, hub, ours, theirs, tmp_path):
    first = commit(ours, None, {"a.md": "1"})
    second = commit(ours, first, {"a.md": "2"})
    remote(hub, ours).push("wiki", None, commit(ours, second, {"a.md": "3"}))
    git(hub, "tag", "-a", "-m", "One", "v1", first)
    git(hub, "gc", "-q")
    assert remote(url, theirs).fetch("v1") == Fetched(first, "v1")
    assert remote(url, theirs).fetch(second).head == second
    assert remote(url, theirs).fetch("absent") == Fetched(None, "absent")
    assert remote(url, theirs).fetch("HEAD").head == git(hub, "rev-parse", "wiki")
    git(hub, "symbolic-ref", "HEAD", "refs/heads/master")
    assert remote(url, theirs).fetch(None).branch == "wiki"


def test_a_missing_hub_is_unreachable(url, ours):
    assert failure(remote(url + "-gone", ours).fetch, "main").code is Code.REMOTE_UNREACHABLE


def test_a_shallow_hub_leaves_nothing_half_fetched(url, hub, ours, theirs):
    first = commit(ours, None, {"a.md": "1"})
    second = commit(ours, first, {"a.md": "2"})
    remote(hub, ours).push("main", None, second)
    (hub / "shallow").write_text(second + "\n")
    assert "shallow" in failure(remote(url, theirs).fetch, "main").message
    assert not theirs.has_commit(second)


def test_a_shallow_clone_syncs(url, hub, ours, tmp_path):
    second = commit(ours, commit(ours, None, {"a.md": "1"}), {"a.md": "2"})
    remote(hub, ours).push("main", None, second)
    git(tmp_path, "clone", "-q", "--depth=1", hub.as_uri(), "shallow")
    third = commit(ours, second, {"a.md": "1"})
    remote(hub, ours).push("main", second, third)
    shallow = Repository(tmp_path / "shallow")
    assert remote(url, shallow).fetch("main").head == third
    assert shallow.read(third, "a.md") == b"1"
    assert remote(url, shallow).push("main", third, commit(shallow, third, {"b.md": "b"}))


def test_a_folder_needs_no_git_unless_it_has_hooks(hub, ours, theirs, monkeypatch):
    first = commit(ours, None, {"a.md": "a"})
    monkeypatch.setenv("PATH", "")
    assert remote(f"../{hub.stem}", ours).push("main", None, first)
    assert remote(hub, theirs).fetch(None) == Fetched(first, "main")
    assert (hub / "HEAD").read_text() == "ref: refs/heads/main\n"
    add_hook(hub, "update", "true")
    error = failure(remote(hub, ours).push, "main", first, commit(ours, first, {"b.md": "b"}))
    assert error.code is Code.PUSH_REJECTED
    assert "not on PATH" in error.message


def test_a_shared_hub_stays_open_to_its_group_without_git(tmp_path, ours, monkeypatch):
    hub = bare_hub(tmp_path / "shared.git", "--shared=group")
    first, unrelated = commit(ours, None, {"a.md": "a"}), commit(ours, None, {"b.md": "b"})
    monkeypatch.setenv("PATH", "")
    assert remote(hub, ours).push("main", None, first)
    assert (hub / "objects" / first[:2]).stat().st_mode & 0o070 == 0o070
    assert "non-fast" in failure(remote(hub, ours).push, "main", first, unrelated).message


def test_a_checked_out_branch_is_not_moved(ours, theirs):
    error = failure(remote(theirs.root, ours).push, "main", None, commit(ours, None, {"a.md": "a"}))
    assert error.code is Code.PUSH_REJECTED


def test_racing_pushers_lose_nothing(hub, tmp_path):
    def write(name):
        repository = new_repository(tmp_path / name)
        hub_remote = remote(hub, repository)
        for number in range(8):
            while True:
                head = hub_remote.fetch("main").head
                new = commit(repository, head, {f"{name}{number}.md": "x"})
                if hub_remote.push("main", head, new):
                    break

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "abcd"))
    assert len(git(hub, "ls-tree", "main").splitlines()) == 32
    git(hub, "fsck", "--strict")


def test_a_pusher_killed_at_any_step_does_not_wedge_the_hub(tmp_path, ours):
    first = commit(ours, None, {"a.md": "a"})
    second = commit(ours, first, {"b/c.md": "b"})
    script = """
import os, sys
from pathlib import Path
from gitmem.git.remote.transport import Remote
hubs, git_dir, old, new = sys.argv[1:]
for step in range(1, 100):
    hub = f"{hubs}/{step}"
    __import__("shutil").copytree(f"{hubs}/0", hub)
    if not os.fork():
        steps = iter(range(step, -1, -1))
        def die(event, arguments):
            changes = event in ("os.rename", "os.link", "os.remove", "os.mkdir")
            if (changes or event == "open" and arguments[2] & os.O_CREAT) and next(steps) == 1:
                os.kill(os.getpid(), 9)
        sys.addaudithook(die)
        os._exit(0 if Remote(hub, Path(git_dir), 5).push("main", old, new) else 1)
    if os.waitstatus_to_exitcode(os.wait()[1]) == 0:
        break
"""
    hubs = tmp_path / "hubs"
    hubs.mkdir()
    remote(bare_hub(hubs / "0", "--template="), ours).push("main", None, first)
    subprocess.run([sys.executable, "-c", script, hubs, ours.git_dir, first, second], check=True)
    assert list(hubs.glob("*/refs/heads/main.lock"))
    for hub in hubs.iterdir():
        assert remote(hub, ours, 1).push("main", first, second)
        assert not list(hub.glob("refs/heads/*.lock"))
        git(hub, "fsck", "--strict")


def test_gits_own_lock_is_waited_for_and_never_removed(hub, ours):
    lock = hub / "refs/heads/main.lock"
    lock.write_text("")
    error = failure(remote(hub, ours, 0.1).push, "main", None, commit(ours, None, {"a.md": "a"}))
    assert error.retryable
    assert str(lock) in error.hint
    assert lock.exists()


def test_a_hung_hook_times_out_and_is_ended(hub, ours, tmp_path):
    add_hook(hub, "pre-receive", f"echo $$ > {tmp_path}/pid; exec sleep 600")
    error = failure(remote(hub, ours, 1).push, "main", None, commit(ours, None, {"a.md": "a"}))
    assert "timed out" in error.message
    assert not is_running(tmp_path / "pid")


def test_a_folder_that_blocks_times_out(hub, ours):
    (hub / "HEAD").unlink()
    os.mkfifo(hub / "HEAD")
    assert "timed out" in failure(remote(hub, ours, 0.1).fetch, "main").message
    (hub / "HEAD").write_text("")


def test_a_hung_ssh_times_out_and_is_ended(ours, tmp_path):
    hang = f"trap '' TERM; sleep 600 & echo $! > {tmp_path}/pid; wait; true"
    git(ours.root, "config", "core.sshCommand", hang)
    error = failure(remote("127.0.0.1:hub.git", ours, 1).fetch, "main")
    assert error.code is Code.REMOTE_UNREACHABLE
    assert not is_running(tmp_path / "pid")


@pytest.mark.parametrize("odd", [{"key": "stranger"}, {"known_hosts": "none"}])
def test_ssh_fails_rather_than_prompts(sshd, hub, ours, monkeypatch, odd):
    monkeypatch.setenv("GIT_SSH_COMMAND", sshd.command(**odd))
    assert failure(remote(sshd.url(hub), ours).fetch, "main").code is Code.REMOTE_AUTH


def test_a_missing_ssh_is_named(ours, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert failure(remote("127.0.0.1:hub.git", ours).fetch, None).code is Code.MISSING_DEPENDENCY


def test_gits_url_rewriting_applies(hub, ours):
    git(ours.root, "config", f"url.{hub.parent}/.insteadOf", "team:")
    assert remote(f"team:{hub.name}", ours).push("main", None, commit(ours, None, {"a.md": "a"}))


def test_a_process_that_exits_during_a_fetch_takes_its_ssh_along(ours, tmp_path):
    pid = tmp_path / "pid"
    git(ours.root, "config", "core.sshCommand", f"echo $$ > {pid}; exec sleep 600; true")
    script = """
import pathlib, sys, threading, time
from gitmem.git.remote.transport import Remote
git_dir, pid = map(pathlib.Path, sys.argv[1:])
threading.Thread(target=Remote("127.0.0.1:x", git_dir, 99).fetch, args=[None], daemon=True).start()
while not pid.exists():
    time.sleep(0.05)
time.sleep(0.1)
"""
    subprocess.run([sys.executable, "-c", script, ours.git_dir, pid], check=True, timeout=60)
    assert not is_running(pid)
