"""Signing commits as `commit.gpgSign` asks, with the programs and options that git would use.

They are run directly, so that a write needs no git.
"""

from __future__ import annotations

import dataclasses
import os
import tempfile
from pathlib import Path

from gitmem import system
from gitmem.errors import Code, GitmemError
from gitmem.git.commits import Author
from gitmem.git.gitconfig import GitConfig
from gitmem.git.remote.child import run

_PROGRAMS = {"openpgp": "gpg", "x509": "gpgsm", "ssh": "ssh-keygen"}
_SECONDS = 20


class Signer:
    def __init__(self, config: GitConfig, root: Path, author: Author) -> None:
        self._config = config
        self._root = root
        name = self._identity("name") or author.name
        email = self._identity("email") or author.email
        self.committer = dataclasses.replace(author, name=name, email=email)
        """The key's owner, whoever the author is: a host checks the signature against this."""

    def sign(self, commit: bytes) -> bytes:
        """The signature of a commit that has none yet."""
        kind = self._config.text("gpg.format") or "openpgp"
        if kind not in _PROGRAMS:
            raise _failed(f"git's gpg.format is {kind}, and not one of {', '.join(_PROGRAMS)}")
        program = self._config.text("gpg", kind, "program")
        if kind == "openpgp":
            program = program or self._config.text("gpg.program")
        program = os.path.expanduser(program or _PROGRAMS[kind])
        key = self._config.text("user.signingKey")
        if kind == "ssh":
            signature = self._with_ssh(program, key or self._default_ssh_key(), commit)
        else:
            key = key or self.committer.identity.decode()
            signature = self._run([program, "--status-fd=2", "-bsau", key], commit)
        if not signature.startswith(b"-----BEGIN "):
            raise _failed(f"{program} gave no signature")
        return signature.replace(b"\r", b"").rstrip(b"\n")

    def _with_ssh(self, program: str, key: str, commit: bytes) -> bytes:
        # In files, as with git: the stand-ins that password managers offer read nothing else.
        with tempfile.TemporaryDirectory(prefix="gitmem-sign-") as folder:
            key_file = Path(os.path.expanduser(key))
            if key.startswith(("key::", "ssh-")):
                key_file = Path(folder, "key")
                key_file.write_bytes(key.removeprefix("key::").encode())
            payload = Path(folder, "commit")
            payload.write_bytes(commit)
            self._run([program, "-Y", "sign", "-n", "git", "-f", str(key_file), str(payload)])
            signature = payload.with_suffix(".sig")
            return signature.read_bytes() if signature.exists() else b""

    def _default_ssh_key(self) -> str:
        command = self._config.text("gpg.ssh.defaultKeyCommand")
        if not command:
            raise _failed("git's user.signingKey names no SSH key")
        return self._run(system.split_command(command)).decode(errors="replace").partition("\n")[0]

    def _run(self, command: list[str], given: bytes = b"") -> bytes:
        try:
            done = run(command, _SECONDS, given=given, folder=self._root)
        except TimeoutError:
            raise _failed(f"{command[0]} gave no answer in {_SECONDS} s") from None
        except OSError:
            raise _failed(f"{command[0]} cannot be run") from None
        if done.failed:
            lines = [line for line in done.said.splitlines() if not line.startswith("[GNUPG:]")]
            raise _failed("; ".join(lines) or f"{command[0]} failed")
        return done.output

    def _identity(self, part: str) -> str | None:
        named = os.environ.get(f"GIT_COMMITTER_{part.upper()}")
        return named or self._config.text("committer", part) or self._config.text("user", part)


def _failed(why: str) -> GitmemError:
    return GitmemError(
        Code.SIGNING_FAILED,
        f"git's commit.gpgSign is on, and signing failed: {why}; nothing was committed",
        "unlock the key or load it into its agent; to commit unsigned in this base, "
        "run `git config commit.gpgSign false` in it",
    )
