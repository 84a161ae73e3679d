"""Real git hosts on loopback, and repositories to exchange commits with them."""

import getpass
import os
import shlex
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import urllib3

from gitmem.git.commits import Author
from gitmem.git.repository import Repository
from gitmem.model.changes import Entry
from tests.programs import git, require


def new_repository(root):
    root.mkdir(parents=True)
    return Repository.create(root)


def commit(repository, parents, files, *, seconds=1_800_000_000, trailers=(), message="Write"):
    """A flushed commit on `parents` (one, a list or None), with text or None by path."""
    parents = [parents] if isinstance(parents, str) else parents or []
    entries = {
        path: None if text is None else Entry(repository.add_blob(text.encode()))
        for path, text in files.items()
    }
    tree = repository.edit(parents[0] if parents else None, entries)
    signature = Author("Test", "test@example.invalid", datetime.fromtimestamp(seconds, UTC))
    made = repository.add_commit(tree, parents, signature, message, trailers)
    repository.objects.flush()
    return made


def set_branch(repository, head, ref="refs/heads/main"):
    path = repository.common_dir / ref
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name("new.lock").write_text(head + "\n")
    path.with_name("new.lock").replace(path)


def bare_hub(path, *options):
    git(path.parent, "init", "-q", "--bare", "-b", "master", *options, path)
    return path


def add_hook(hub, name, script):
    (hub / "hooks" / name).write_text(f"#!/bin/sh\n{script}\n")
    (hub / "hooks" / name).chmod(0o755)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, port, log, **options):
    with open(log, "wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 120
        while True:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield
    finally:
        process.kill()
        process.wait()


@dataclass
class Sshd:
    folder: Path
    port: int

    def url(self, path):
        return f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{path}"

    def command(self, key="user", known_hosts="known_hosts"):
        """For GIT_SSH_COMMAND."""
        return shlex.join(
            [
                *["ssh", "-F", "/dev/null", "-i", str(self.folder / key)],
                *["-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none"],
                *["-o", f"UserKnownHostsFile={self.folder / known_hosts}"],
                *["-o", "KexAlgorithms=curve25519-sha256"],
            ]
        )


@contextmanager
def running_sshd(folder):
    program = require("sshd")
    for key in ("host", "user", "stranger"):
        keygen = [require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
        subprocess.run(keygen, check=True)
    port = free_port()
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\n"
        f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nUsePAM no\n"
        f"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv HOME={folder}\n"
    )
    if os.geteuid() == 0:
        # Run by root, sshd needs this empty folder, which its service would have made.
        os.makedirs("/run/sshd", exist_ok=True)
    with serving([program, "-D", "-e", "-f", folder / "sshd_config"], port, folder / "log"):
        yield Sshd(folder, port)


@dataclass
class Gitea:
    port: int
    user = "ada"
    password = "k3y/With:odd@signs"

    def create(self, name, private=True):
        """The URL of a new, empty repository."""
        self.call("/user/repos", {"name": name, "private": private})
        return f"http://127.0.0.1:{self.port}/{self.user}/{name}.git"

    def call(self, route, body):
        headers = urllib3.make_headers(basic_auth=f"{self.user}:{self.password}")
        url = f"http://127.0.0.1:{self.port}/api/v1{route}"
        response = urllib3.request("POST", url, json=body, headers=headers, timeout=60)
        assert response.status == 201, response.data


@contextmanager
def running_gitea(folder):
    port = free_port()
    (folder / "app.ini").write_text(
        f"I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nRUN_USER = {getpass.getuser()}\n"
        f"[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nDISABLE_SSH = true\n"
        f"ROOT_URL = http://127.0.0.1:{port}/\nOFFLINE_MODE = true\n"
        f"[database]\nDB_TYPE = sqlite3\nPATH = {folder}/gitea.db\nSQLITE_JOURNAL_MODE = WAL\n"
        "[security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2$100$50\n"
        "[cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n[log]\nLEVEL = Warn\n"
    )
    gitea = [require("gitea"), "--work-path", folder, "--config", folder / "app.ini"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": getpass.getuser()}
    with serving([*gitea, "web"], port, folder / "log", env=environment):
        account = ["--username", Gitea.user, "--password", Gitea.password]
        account += ["--email", "ada@example.invalid", "--must-change-password=false"]
        done = subprocess.run(
            [*gitea, "admin", "user", "create", *account], env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        yield Gitea(port)
