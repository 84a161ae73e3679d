"""Real git, and gitmem's own client, against the protocol behind a minimal web server."""

import gzip
import hashlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.errors import Code, GitmemError
from gitmem.git.objects import BLOB
from gitmem.git.packing import PackStream
from gitmem.git.remote.packets import FLUSH, packet
from gitmem.git.remote.reachable import Graph
from gitmem.git.remote.smart_http import SmartHttp
from gitmem.git.remote.transport import Fetched, Remote
from tests.programs import git, run_git
from tests.remotes import commit, new_repository, set_branch

MAIN = "refs/heads/main"


class Hub:
    def __init__(self, root):
        self.repository = new_repository(root)
        self.root = root
        self.protocol = SmartHttp(self.repository.git_dir, "main")
        self.check = lambda: None
        self._lock = threading.Lock()

    @property
    def head(self):
        return self.repository.refs.read(MAIN)

    def write(self, count, start=0):
        for number in range(start, start + count):
            files = {"log.md": "An entry.\n" * (50 + number), f"a/{number}.md": str(number)}
            made = commit(self.repository, self.head, files, seconds=1_700_000_000 + number)
            set_branch(self.repository, made)

    def accept(self, ref, old, new):
        if refusal := self.check():
            return refusal
        with self._lock:
            return set_branch(self.repository, new, ref) if self.head == old else "too late"

    def push(self, old, new, pack):
        command = packet(f"{old} {new} {MAIN}\0report-status") + FLUSH
        return self.protocol.receive_pack([command, pack], self.accept)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        service = self.path.partition("service=")[2]
        self.reply(f"{service}-advertisement", [self.server.hub.protocol.advertise(service)])

    def do_POST(self):
        hub, service = self.server.hub, self.path.rpartition("/")[2]
        gzipped = self.headers["Content-Encoding"] == "gzip"
        if service == "git-upload-pack":
            chunks = hub.protocol.upload_pack(self.body(), gzipped)
        else:
            chunks = [hub.protocol.receive_pack(self.body(), hub.accept, gzipped)]
        self.reply(f"{service}-result", chunks)

    def body(self):
        if self.headers["Content-Length"]:
            yield self.rfile.read(int(self.headers["Content-Length"]))
            return
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            yield chunk

    def reply(self, kind, chunks):
        self.send_response(200)
        self.send_header("Content-Type", f"application/x-{kind}")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.hub = Hub(tmp_path / "hub")
        server.hub.url = f"http://127.0.0.1:{server.server_port}/git"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.hub
        server.shutdown()


def clone(hub, *options, name="clone"):
    git(hub.root.parent, "clone", "-q", *options, hub.url, name)
    return hub.root.parent / name


def save(folder, path, data=b"text"):
    (folder / path).write_bytes(data)
    git(folder, "add", path)
    git(folder, "commit", "-qm", "Save")
    return git(folder, "rev-parse", "HEAD")


def length(folder):
    git(folder, "fsck", "--strict")
    return int(git(folder, "rev-list", "--count", "origin/main"))


def test_git_clones_pulls_and_pushes(hub):
    hub.write(30)
    set_branch(hub.repository, commit(hub.repository, None, {"x": "x"}), "refs/heads/other")
    folder = clone(hub)
    assert git(folder, "ls-remote").split() == [hub.head, "HEAD", hub.head, MAIN]
    # Enough unpushed commits for several rounds of haves, which git compresses.
    for number in range(50):
        git(folder, "commit", "-q", "--allow-empty", "-m", f"Local {number}")
    hub.write(2, start=30)
    git(folder, "pull", "-q", "--no-rebase", "--no-edit")
    # Only the two new commits came, with five objects each.
    assert int(git(folder, "count-objects").split()[0]) == 50 + 2 * 5 + 1
    save(folder, "log.md", (folder / "log.md").read_bytes() + b"Sent as a thin delta.\n")
    pushed = save(folder, "large.bin", os.urandom(1_200_000))
    git(folder, "push", "-q")
    assert hub.head == pushed
    git(hub.root, "fsck", "--strict")
    assert length(clone(hub, name="again")) == 85


def test_a_large_thin_push_is_stored_as_a_sound_pack(hub):
    hub.write(1)
    folder = clone(hub)
    for number in range(120):
        (folder / f"{number}.md").write_text(f"Page {number}")
    git(folder, "add", ".")
    save(folder, "log.md", (folder / "log.md").read_bytes() + b"More.\n")
    git(folder, "push", "-q")
    git(hub.root, "verify-pack", *hub.root.glob(".git/objects/pack/*.idx"))
    assert length(clone(hub, name="again")) == 2


def test_an_empty_hub_takes_a_first_push(hub):
    folder = clone(hub)
    pushed = save(folder, "a.md")
    git(folder, "push", "-q", "origin", "HEAD:main")
    assert hub.head == pushed


def test_shallow_clones_can_pull_push_and_deepen(hub):
    hub.write(10)
    assert length(clone(hub, "--shallow-since=@1700000006", name="since")) == 4
    folder = clone(hub, "--depth=2")
    assert length(folder) == 2
    hub.write(1, start=10)
    git(folder, "pull", "-q")
    save(folder, "b.md")
    git(folder, "push", "-q")
    assert length(folder) == 4
    for option, expected in (("--deepen=2", 6), ("--depth=8", 8), ("--unshallow", 12)):
        git(folder, "fetch", "-q", option)
        assert length(folder) == expected


def test_only_fast_forwards_of_the_one_branch_are_taken(hub):
    hub.write(2)
    before, folder = hub.head, clone(hub)
    for spec, reason in (("+HEAD~:main", "non-fast-forward"), ("HEAD:refs/tags/v", "only refs")):
        assert reason in run_git(folder, "push", "origin", spec).stderr
    assert run_git(folder, "push", "origin", ":main").returncode == 1
    assert hub.head == before
    pushed = save(folder, "b.md")
    report = run_git(folder, "push", "--porcelain", "origin", "HEAD:main", "HEAD:refs/heads/b")
    assert sorted(line[0] for line in report.stdout.splitlines()[1:3]) == [" ", "!"]
    assert hub.head == pushed


def test_a_refused_push_says_why_and_cannot_be_fetched(hub):
    hub.write(1)
    hub.check = lambda: "1 problem\nb.md:1: secret_detected"
    folder = clone(hub)
    refused = save(folder, "b.md")
    assert "remote: b.md:1: secret_detected" in run_git(folder, "push").stderr
    blob = git(folder, "rev-parse", "HEAD:b.md")
    for name in (refused, blob):
        request = packet(f"want {name}\n") + FLUSH + packet("done\n")
        assert b"".join(hub.protocol.upload_pack([request]))[4:].startswith(b"ERR")
    assert run_git(clone(hub, name="again"), "cat-file", "-e", blob).returncode == 1


def test_of_two_racing_pushes_one_is_refused_and_told(hub):
    hub.write(1)
    folders = [clone(hub, name=name) for name in "ab"]
    heads = [save(folder, f"{folder.name}.md") for folder in folders]
    both_arrived = threading.Barrier(2)
    hub.check = lambda: both_arrived.wait(60) and None
    with ThreadPoolExecutor() as pool:
        codes = list(pool.map(lambda folder: run_git(folder, "push").returncode, folders))
    assert sorted(codes) == [0, 1]
    assert hub.head == heads[codes.index(0)]


def test_our_client_tells_a_refusal_from_a_busy_hub(hub, tmp_path):
    hub.write(2)
    ours = new_repository(tmp_path / "ours")
    remote = Remote(hub.url, ours.git_dir, 30)
    assert remote.fetch(None) == Fetched(hub.head, "main")
    new = commit(ours, hub.head, {"b.md": "b"})

    def paused():
        raise GitmemError(Code.PAUSED, "a rebase is under way", "finish it")

    for hub.check, code in ((lambda: "no", Code.PUSH_REJECTED), (paused, Code.REMOTE_UNREACHABLE)):
        with pytest.raises(GitmemError) as caught:
            remote.push("main", hub.head, new)
        assert caught.value.code is code
    hub.check = lambda: None
    assert remote.push("main", hub.head, new)
    assert hub.head == new


@pytest.fixture(scope="module")
def pending_push(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("hub") / "hub")
    ours = new_repository(hub.root.with_name("ours"))
    new = commit(ours, None, {"a/b.md": "Some text.\n" * 40, "a/c.md": "Some text.\n" * 41})
    return hub, Graph.of(ours), new


def stored(hub):
    return list(hub.root.glob(".git/objects/*/*"))


@given(st.data())
def test_a_damaged_pack_is_refused_and_leaves_nothing(pending_push, data):
    hub, graph, new = pending_push
    pack = bytearray(b"".join(graph.pack([new], deltas=True))[:-20])
    at = data.draw(st.integers(12, len(pack) - 8))
    pack[at : at + 4] = data.draw(st.binary(max_size=2))
    pack += hashlib.sha1(pack).digest()[: data.draw(st.sampled_from([20, 20, 20, 3]))]
    assert b"ng refs/heads/main " in hub.push("0" * 40, new, bytes(pack))
    assert not stored(hub)


def test_an_incomplete_or_oversized_push_is_refused(pending_push, monkeypatch):
    hub, graph, new = pending_push
    kept = [(k, graph.read(name, k)) for name, k in graph.objects([new]).items() if k != BLOB]
    assert b"incomplete" in hub.push("0" * 40, new, b"".join(PackStream(kept, len(kept))))
    whole = b"".join(graph.pack([new], deltas=True))
    monkeypatch.setattr("gitmem.git.remote.incoming.OBJECT_BYTES", 300)
    assert b"an object in the pack is larger" in hub.push("0" * 40, new, whole)
    monkeypatch.setattr(hub, "protocol", SmartHttp(hub.repository.git_dir, "main", 200))
    assert b"larger than 200 bytes" in hub.push("0" * 40, new, whole)
    assert not stored(hub)


@given(st.lists(st.binary(max_size=9) | st.text(max_size=9).map(packet) | st.just(FLUSH)))
def test_nonsense_gets_a_plain_refusal(pending_push, chunks):
    hub = pending_push[0]
    for body, gzipped in (
        (chunks, False),
        (chunks, True),
        ([gzip.compress(b"".join(chunks))], True),
    ):
        assert b"".join(hub.protocol.upload_pack(body, gzipped))[4:7] in (b"ERR", b"")
        try:
            assert hub.protocol.receive_pack(body, hub.accept, gzipped) == b""
        except GitmemError as error:
            assert error.code is Code.INVALID_ARGUMENT
