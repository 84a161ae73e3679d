"""Passwords for HTTP remotes, from git's credential helpers."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from gitmem import system
from gitmem.git.remote.child import Child
from gitmem.model.paths import decode_path, encode_path


@dataclass(frozen=True)
class Credential:
    username: str = field(repr=False)
    password: str = field(repr=False)
    record: bytes = field(default=b"", repr=False)
    """The helper's whole answer, which goes back to it with the verdict. Empty for a URL's."""


class Helpers:
    """Git's credential helpers and its `GIT_ASKPASS` program. With no git there are none."""

    def __init__(self, git_dir: Path, timeout: float) -> None:
        self._git_dir = git_dir
        self._timeout = timeout

    def fill(self, url: str, username: str = "") -> Credential | None:
        """The stored credential for a URL that holds none."""
        if username:
            url = url.replace("://", f"://{quote(username, safe='')}@", 1)
        record = self._run("fill", b"url=%s\n" % encode_path(url))
        lines = (decode_path(line).partition("=") for line in record.split(b"\n"))
        fields = {name: value for name, _, value in lines}
        if "password" not in fields:
            return None
        return Credential(fields.get("username", ""), fields["password"], record)

    def report(self, credential: Credential, *, accepted: bool) -> None:
        """Let the helpers keep a credential that worked, or forget one that did not."""
        if credential.record:
            self._run("approve" if accepted else "reject", credential.record)

    def _run(self, action: str, record: bytes) -> bytes:
        git = system.which("git")
        if not git:
            return b""
        command = [git, f"--git-dir={self._git_dir}"]
        try:
            with Child([*command, "credential", action], self._timeout) as child:
                child.write(record + b"\n")
                return b"".join(iter(child.read, b""))
        except OSError:
            # A helper that hangs, as on a locked keychain, has nothing to give.
            return b""
