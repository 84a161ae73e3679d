"""An HTTP remote that git itself reaches, so that proxies, certificates and logins are git's.

It talks to git's remote helper (`man gitremote-helpers`) and not to `git fetch` or `git push`,
which would rewrite the URL again, move refs, run hooks and start `git gc`.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitmem.errors import Code, GitmemError
from gitmem.git.refs import HEADS
from gitmem.git.remote import wire
from gitmem.git.remote.addresses import quoted, rejected, shown_url, silent, unreachable
from gitmem.git.remote.child import Child
from gitmem.git.remote.incoming import take_pack
from gitmem.git.remote.packets import HungUp, ProtocolError, is_id
from gitmem.git.remote.wire_remote import Offer, after_refusal
from gitmem.git.repository import Repository
from gitmem.model.limits import MIB
from gitmem.model.paths import decode_path, encode_path

_DENIED = re.compile(r"Authentication failed|could not read (Username|Password)|error: 40[13]\b")
_PROGRESS = re.compile(
    r"^(remote: )?((Enumerating|Counting|Compressing|Writing|Receiving) objects|Resolving deltas"
    r"|Total \d|Delta compression).*\n?",
    re.MULTILINE,
)


class GitHttpRemote:
    def __init__(self, url: str, name: str | None, git_dir: Path, timeout: float) -> None:
        """`name` is the remote's in git's settings, which may give it a proxy of its own."""
        self._url = url
        self._name = name or shown_url(url)
        self._git_dir = git_dir.absolute()
        self._timeout = timeout

    def close(self) -> None:
        """Nothing stays open between calls."""

    @contextmanager
    def offer(self, local: Repository) -> Iterator[Offer]:
        with _store_aside(local) as aside, self._talk(GIT_OBJECT_DIRECTORY=str(aside)) as helper:
            refs = _refs(helper.ask("list"))
            named = refs.pop("HEAD", "")
            default = named[1:] if named.startswith("@") else None
            commits = {ref: refs.get(ref + "^{}", name) for ref, name in refs.items()}

            def take(chosen: Sequence[str]) -> None:
                lacking = [ref for ref in chosen if not local.has_commit(commits[ref])]
                if not lacking:
                    return
                helper.ask(*(f"fetch {refs[ref]} {ref}" for ref in lacking), "")
                pack = next(aside.glob("pack/*.pack"), None)
                if pack is None:
                    raise ProtocolError("it sent no objects")
                with open(pack, "rb") as file:
                    chunks = iter(partial(file.read, MIB), b"")
                    take_pack(local, chunks, {commits[ref] for ref in lacking})

            yield Offer(commits, default, take)

    def head(self, branch: str) -> str | None:
        with self._talk() as helper:
            return _refs(helper.ask("list for-push")).get(HEADS + branch)

    def push(self, local: Repository, branch: str, expected: str | None, new: str) -> bool:
        ref = HEADS + branch
        with self._talk() as helper:
            head = _refs(helper.ask("list for-push")).get(ref)
            if head != expected or head == new:
                return head == new
            # The push names the commit that was just listed, so the `+` overrides no rival.
            report = helper.ask(f"push +{new}:{ref}", "")
            if f"ok {ref}" in report:
                return True
            said = self._quote(helper.child.complaints())
        start = f"error {ref} "
        reasons = [line.removeprefix(start) for line in report if line.startswith(start)]
        if not reasons or reasons == ["expecting report"]:
            raise self._explain(said or "it did not say whether the push was taken")
        refusal = wire.Refusal(self._quote(reasons[0].strip('"')), said)
        return after_refusal(self._url, refusal, partial(self.head, branch), expected, new)

    @contextmanager
    def _talk(self, **variables: str) -> Iterator[_Helper]:
        # Version 0 is the one in which the helper lists and fetches by itself.
        options = ["protocol.version=0", "fetch.unpackLimit=1"]
        command = ["git", f"--git-dir={self._git_dir}"]
        command += [word for option in options for word in ("-c", option)]
        command += [f"remote-{urlsplit(self._url).scheme}", self._name, self._url]
        with Child(command, self._timeout, variables={"LC_ALL": "C", **variables}) as child:
            try:
                yield _Helper(child)
            except TimeoutError:
                raise silent(self._url, self._timeout) from None
            except (HungUp, BrokenPipeError):
                raise self._explain(self._quote(child.complaints())) from None
            except ProtocolError as error:
                raise unreachable(self._url, str(error)) from None

    def _quote(self, said: bytes | str) -> str:
        parts = urlsplit(self._url)
        secret = parts.password or parts.username or ""
        return _PROGRESS.sub("", quoted(said, (secret, unquote(secret)))).strip()

    def _explain(self, said: str) -> GitmemError:
        said = said.removeprefix("fatal: ") or "the connection closed early"
        if _DENIED.search(said):
            return GitmemError(
                Code.REMOTE_AUTH,
                f"{shown_url(self._url)} refused the login: {said}",
                "store a password or token that has access in a git credential helper "
                "(`git ls-remote` with the URL asks for it once); gitmem never prompts",
            )
        if "HTTP 413" in said:
            return rejected(self._url, said, "raise the size limit of the server or its proxy")
        hint = "local commits are safe; git carries this transfer, so try `git ls-remote` here"
        return unreachable(self._url, said, hint)


class _Helper:
    def __init__(self, child: Child) -> None:
        self.child = child
        self._lines = self._read_lines()
        # So that a long transfer does not pass for silence.
        child.write(b"option progress true\n")
        next(self._lines)

    def ask(self, *lines: str) -> list[str]:
        """Send a command, and give the lines of its answer."""
        self.child.write(encode_path("\n".join(lines) + "\n"))
        return list(iter(self._lines.__next__, ""))

    def _read_lines(self) -> Iterator[str]:
        rest = b""
        while chunk := self.child.read():
            *whole, rest = (rest + chunk).split(b"\n")
            yield from map(decode_path, whole)
        raise HungUp("git ended early")


def _refs(listing: list[str]) -> dict[str, str]:
    """By ref name: an id, or `@` and the ref that it stands for."""
    pairs = (line.split(" ")[:2] for line in listing if " " in line)
    return {ref: value for value, ref in pairs if is_id(value) or value.startswith("@")}


@contextmanager
def _store_aside(local: Repository) -> Iterator[Path]:
    """An object store that sees ours, for git to fetch into. Only what proves whole is kept."""
    with tempfile.TemporaryDirectory(prefix="gitmem-fetch-") as name:
        folder = Path(name)
        (folder / "pack").mkdir()
        (folder / "info").mkdir()
        ours = os.fsencode(local.common_dir.absolute() / "objects")
        (folder / "info" / "alternates").write_bytes(ours + b"\n")
        yield folder
