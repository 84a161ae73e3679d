"""Real git, and gitmem's own sync, against `/git`."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem import Code, KnowledgeBase
from gitmem.features import hub
from gitmem.model.limits import MIB
from tests.bases import eventually, hits, on_disk, refused, run_gitmem
from tests.benchmarks.load import git_pushes
from tests.programs import assert_clean, git, run_git
from tests.serving import ok


@pytest.fixture(autouse=True)
def no_prompt(monkeypatch):
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")


def clone(server, folder):
    git(folder.parent, "clone", server.git_url(), folder)
    return folder


def commit(folder, path, content):
    (folder / path).parent.mkdir(exist_ok=True)
    (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    git(folder, "add", "-f", path)
    git(folder, "commit", "-m", f"Write {path}")


def test_clone_pull_and_push(shared, tmp_path):
    kb, work = shared.kb, clone(shared, tmp_path / "work")
    ok(shared.http.put("/api/pages/from-api", json={"text": "Over HTTP."}))
    git(work, "pull")
    assert (work / "from-api.md").read_text() == "Over HTTP."
    commit(work, "from-git.md", "A pushed pelican.")
    git(work, "push")
    assert ok(shared.http.get("/api/search?q=pelican"))["hits"][0]["path"] == "from-git.md"
    assert on_disk(kb, "from-git.md") == "A pushed pelican."
    assert_clean(kb.root)


def test_a_push_is_not_bound_by_the_limit_on_bodies(server, tmp_path):
    work, data = clone(server, tmp_path / "work"), os.urandom(17 * MIB)
    git(work, "config", "core.compression", "0")
    commit(work, "film.bin", data)
    git(work, "push")
    assert (server.kb.root / "film.bin").read_bytes() == data


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("key.md", "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8", "secret"),
        ("clash.md", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n", "conflict"),
        ("@user-ann/diary.md", "Private.", "@user-ann"),
    ],
)
def test_a_bad_push_is_refused_with_its_reason(shared, tmp_path, path, content, said):
    work, head = clone(shared, tmp_path / "work"), shared.kb.head
    commit(work, path, content)
    done = run_git(work, "push")
    assert done.returncode and said in done.stderr and content not in done.stderr
    assert shared.kb.head == head


def test_history_cannot_be_rewritten_or_branched(shared, tmp_path):
    shared.kb.memoize("kept", "Kept.")
    work, head = clone(shared, tmp_path / "work"), shared.kb.head
    for refspec in ("+HEAD~1:main", ":main", "HEAD:refs/heads/other"):
        assert "rejected" in run_git(work, "push", "origin", refspec).stderr
    assert shared.kb.head == head


def test_of_two_pushes_that_race_one_is_refused_and_told(shared, tmp_path, monkeypatch):
    works = [clone(shared, tmp_path / name) for name in ("left", "right")]
    for work in works:
        commit(work, f"{work.name}.md", "Raced.")
    # Both have passed every check on the old head before either moves the branch.
    together, receive = threading.Barrier(2, timeout=60), hub.receive
    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(
            hub, "receive", lambda *args, **options: (together.wait(), receive(*args, **options))[1]
        )
        pushes = list(pool.map(lambda work: (run_git(work, "push"), work), works))
    (won, winner), (lost, loser) = sorted(pushes, key=lambda push: push[0].returncode)
    assert (won.returncode, lost.returncode) == (0, 1)
    assert "fetch first" in lost.stderr
    assert shared.kb.head == git(winner, "rev-parse", "HEAD")
    git(loser, "pull", "--no-rebase", "--no-edit")
    git(loser, "push")
    assert sorted(hits(shared.kb, "raced")) == ["left.md", "right.md"]


def test_gitmem_clones_and_syncs(shared, tmp_path):
    assert run_gitmem(tmp_path, "clone", shared.git_url(), "laptop").returncode == 0
    with KnowledgeBase.open(tmp_path / "laptop") as laptop:
        laptop.memoize("from-laptop", "An ocelot.")
        shared.kb.memoize("from-server", "Another ocelot.")
        assert laptop.sync().state == "synced"
        assert laptop.head == shared.kb.head
        assert len(hits(laptop, "ocelot")) == len(hits(shared.kb, "ocelot")) == 2


def test_only_an_operators_token_opens_it(shared, tmp_path):
    tokens = [shared.new_token(role) for role in ("member", "agent", "guest")]
    for url in (f"{shared.url}/git", *map(shared.git_url, ["wrong", *tokens])):
        assert run_git(tmp_path, "clone", url, "work").returncode
        refused(Code.REMOTE_AUTH, KnowledgeBase.clone, url, tmp_path / "work")
    assert "refs/heads/main" in git(
        tmp_path, "ls-remote", shared.git_url(shared.new_token("operator"))
    )


def test_a_private_source_is_never_served(shared, tmp_path):
    private = shared.kb.acting_as("agent:ada", user="ann").memoize("diary", "PRIVATE-WORDS")
    shared.kb.memoize("after", "Shared words.")
    git(tmp_path, "clone", "--mirror", shared.git_url(), "mirror")
    objects = git(tmp_path / "mirror", "cat-file", "--batch-all-objects", "--batch-check")
    assert private.version not in objects and private.commit not in objects
    assert run_git(tmp_path / "mirror", "fetch", "origin", private.commit).returncode
    assert run_git(tmp_path, "ls-remote", f"{shared.git_url()}/@user-ann").returncode
    for path in ("/git/config", "/git/HEAD", "/git/gitmem-local/tokens.json"):
        assert shared.http.get(path).status_code == 404
    ann = shared.client("operator", "ann", headers={"X-Gitmem-User": "ann"})
    listing = ann.get("/git/info/refs?service=git-upload-pack").text
    assert shared.kb.head in listing and private.commit not in listing


def test_a_push_gets_through_a_writer_who_never_pauses(server, tmp_path):
    work, stop = clone(server, tmp_path / "work"), threading.Event()
    commit(work, "patient.md", "Pushed at last.")

    def write():
        while not stop.is_set():
            ok(server.http.post("/api/journal", json={"text": "Busy."}))

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            eventually(lambda: git_pushes(work))
        finally:
            stop.set()
        writer.result()
    assert on_disk(server.kb, "patient.md") == "Pushed at last."
