"""Whole syncs over real hosts on loopback."""

import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from gitmem import GitmemError, KnowledgeBase
from gitmem.errors import Code
from tests.programs import assert_clean, git
from tests.remotes import add_hook, running_gitea, running_sshd


@pytest.fixture(params=["ssh", "gitea"])
def url(request, hub, tmp_path, monkeypatch):
    folder = tmp_path / "server"
    folder.mkdir()
    if request.param == "ssh":
        with running_sshd(folder) as sshd:
            monkeypatch.setenv("GIT_SSH_COMMAND", sshd.command())
            yield sshd.url(hub)
        return
    with running_gitea(folder) as gitea:
        login = f"{gitea.user}:{quote(gitea.password, safe='')}"
        (folder / "passwords").write_text(f"http://{login}@127.0.0.1:{gitea.port}\n")
        (folder / "gitconfig").write_text(f"[credential]\nhelper = store --file={folder}/passwords")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(folder / "gitconfig"))
        yield gitea.create("memory")


def test_two_machines_that_sync_at_once_end_on_one_commit(url, kb, tmp_path):
    kb.memoize("plan.md", "One.\n\nTwo.\n\nThree.\n")
    kb.remote(url)
    kb.sync()
    with KnowledgeBase.clone(url, tmp_path / "other") as other:
        kb.memoize("plan.md", "First.\n\nTwo.\n\nThree.\n", replace=True)
        other.memoize("plan.md", "One.\n\nTwo.\n\nThird.\n", replace=True)
        with ThreadPoolExecutor() as pool:
            list(pool.map(KnowledgeBase.sync, [kb, other]))
        for base in (kb, other):
            base.sync()
            assert base.get("plan.md").text == "First.\n\nTwo.\n\nThird.\n"
            assert_clean(base.root)
        assert kb.head == other.head == git(kb.root, "ls-remote", "origin", "HEAD").split()[0]


def test_a_rejected_push_stays_unpushed(machines, hub):
    [kb] = machines(1)
    add_hook(hub, "pre-receive", "echo closed for the night; exit 1")
    kb.memoize("a.md", "One.")
    with pytest.raises(GitmemError, match="closed for the night"):
        kb.sync()
    assert kb.status().ahead == 1


def test_a_hung_remote_blocks_no_write_and_gives_no_password_away(kb, cli):
    (kb.root / ".git/gitmem-local/settings.yaml").write_text("sync:\n  timeout: 60\n")
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        kb.remote(f"http://ada:hunter2@127.0.0.1:{server.getsockname()[1]}/kb.git")
        sync = pool.submit(kb.sync)
        with server.accept()[0]:
            assert kb.memoize("a.md", "Written meanwhile.").changed
            assert not sync.done()
    assert sync.exception().code is Code.REMOTE_UNREACHABLE
    for command in ("status", "remote", "sync", "doctor"):
        done = cli("-C", kb.root, command, "--json")
        assert "127.0.0.1" in done.out
        assert "hunter2" not in done.out + done.err
    kept = [path for path in kb.root.glob(".git/**/*") if path.is_file() and path.name != "config"]
    assert not any(b"hunter2" in path.read_bytes() for path in kept)
