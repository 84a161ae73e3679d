"""`commit.gpgSign` with real keys, and a hub that takes only signed commits."""

import shutil
import subprocess
import tempfile

import pytest

from gitmem.sync.pulling import Pull
from tests.bases import on_disk, refused, save
from tests.programs import git, require
from tests.remotes import add_hook
from tests.replicas import assert_at_rest, fetch, saved, settle, store

ONLY_SIGNED = """while read old new ref; do
  for commit in $(git rev-list $old..$new); do git verify-commit $commit || exit 1; done
done"""


def ssh_key(folder, name):
    key = folder / f"{name}.key"
    subprocess.run([require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with open(folder / "signers", "a") as signers:
        signers.write(f"{name}@example.invalid {key.with_suffix('.key.pub').read_text()}")
    return {"gpg.format": "ssh", "user.signingKey": key}


def gpg_key(folder, name):
    """With no `user.signingKey`, so that it is found by the committer's address."""
    command = [require("gpg"), "--batch", "--passphrase", "", "--quick-generate-key"]
    identity = f"Test <{name}@example.invalid>"
    subprocess.run([*command, identity, "ed25519", "sign"], check=True, capture_output=True)
    return {}


@pytest.fixture
def gpg_home(monkeypatch):
    # Short, since the agent's socket lies in it.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("GNUPGHOME", folder)
        yield
        subprocess.run([require("gpgconf"), "--kill", "all"], check=True)


def sign_with(kb, name, settings):
    wanted = {"commit.gpgsign": "yes", "user.email": f"{name}@example.invalid", **settings}
    for key, value in wanted.items():
        git(kb.root, "config", key, value)


@pytest.mark.parametrize("make_key", [ssh_key, gpg_key])
def test_every_commit_is_signed_and_replicas_converge(machines, hub, tmp_path, gpg_home, make_key):
    a, b = machines(2)
    for kb, name in ((a, "ann"), (b, "bob")):
        sign_with(kb, name, make_key(tmp_path, name))
    git(hub, "config", "gpg.ssh.allowedSignersFile", tmp_path / "signers")
    add_hook(hub, "pre-receive", ONLY_SIGNED)
    path = a.acting_as("agent:ada").memoize("a.md", "By an agent.\n").path
    save(b, "b.md", "By hand.\n")
    b.commit()
    assert git(a.root, "log", "-1", "--format=%ce") == "ann@example.invalid"
    assert a.history(path).versions[0].actor == "agent:ada"

    # Both merge the same pair, each with a signature of its own.
    theirs = b.head
    git(a.root, "fetch", b.root, "main")
    a.sync()
    store(b).syncer.merge(fetch(b))
    store(a).replica.transact(Pull(store(a).replica, theirs, None).run)
    assert a.head != b.head
    assert git(a.root, "rev-parse", "HEAD^{tree}") == git(b.root, "rev-parse", "HEAD^{tree}")
    settle(a, b)
    head = a.head
    settle(b, a)
    assert a.head == head and saved(a) == saved(b) and on_disk(a, "b.md") == "By hand.\n"
    assert_at_rest(a)


def test_an_erasure_and_its_replay_are_signed_afresh(machines, hub, tmp_path):
    a, b = machines(2)
    for kb, name in ((a, "ann"), (b, "bob")):
        sign_with(kb, name, ssh_key(tmp_path, name))
    git(hub, "config", "gpg.ssh.allowedSignersFile", tmp_path / "signers")
    add_hook(hub, "pre-receive", ONLY_SIGNED)
    b.memoize("a.md", "Zorblax.\n")
    settle(b, a)
    b.memoize("b.md", "Zorblax again.\n")
    mark = a.erase(text="zorblax", yes=True).mark
    settle(a, b)
    assert (on_disk(b, "a.md"), on_disk(a, "b.md")) == (f"{mark}.\n", f"{mark} again.\n")
    assert_at_rest(b)


def test_signing_needs_no_git(kb, tmp_path, monkeypatch):
    sign_with(kb, "ann", ssh_key(tmp_path, "ann"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "ssh-keygen").symlink_to(shutil.which("ssh-keygen"))
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", str(tmp_path / "bin"))
        kb.memoize("a.md", "Text.\n")
    git(kb.root, "-c", f"gpg.ssh.allowedSignersFile={tmp_path}/signers", "verify-commit", "HEAD")


@pytest.mark.parametrize(
    "settings",
    [
        {"gpg.format": "ssh"},
        {"gpg.format": "ssh", "user.signingKey": "absent.key"},
        {"gpg.format": "wax"},
        {"gpg.program": "no-such-program"},
        {"gpg.program": "true"},
    ],
)
def test_a_write_that_cannot_be_signed_says_so_and_changes_nothing(kb, settings):
    sign_with(kb, "ann", settings)
    head = kb.head
    assert "commit.gpgSign false" in refused("signing_failed", kb.memoize, "a.md", "Text.").hint
    assert kb.head == head and not (kb.root / "a.md").exists()
    git(kb.root, "config", "commit.gpgSign", "false")
    assert kb.memoize("a.md", "Text.").changed
