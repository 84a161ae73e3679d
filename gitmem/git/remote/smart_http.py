"""The protocol half of a git host for one branch. The web framework is the caller's.

    GET  /info/refs?service=S   reply `advertise(S)`, as `application/x-S-advertisement`
    POST /git-upload-pack       stream `upload_pack(body)`, as `application/x-S-result`
    POST /git-receive-pack      reply `receive_pack(body, accept)`, as `application/x-S-result`

Every call blocks, and has its own handle on the repository.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import Code, GitmemError, os_errors
from gitmem.git.ancestry import is_ancestor
from gitmem.git.gitconfig import common_dir
from gitmem.git.refs import HEADS
from gitmem.git.remote import upload_pack
from gitmem.git.remote.incoming import take_pack
from gitmem.git.remote.member_ref import member_ref
from gitmem.git.remote.packets import (
    DATA,
    FLUSH,
    MESSAGE,
    NO_COMMIT,
    ProtocolError,
    Reader,
    in_band,
    is_id,
    packet,
)
from gitmem.git.repository import Repository
from gitmem.model.limits import KIB, MIB, REQUEST_BYTES, human_size

UPLOAD_PACK = "git-upload-pack"
RECEIVE_PACK = "git-receive-pack"
PUSH_BYTES = 2048 * MIB

_RECEIVE_CAPABILITIES = "report-status side-band-64k quiet ofs-delta"
_MOST_COMMANDS = 10_000
_MOVED = "the branch has moved; fetch first"

Accept = Callable[[str, str | None, str], str | None]
"""Given a ref, its old commit and its new one: moves the ref, or returns the reason for not.

It must compare and swap, as two pushes can arrive at once. The new commit's objects are stored and
flushed. It descends from the old, unless `SmartHttp` was told that `accept` judges that.
"""


class _Command(NamedTuple):
    old: str | None
    new: str
    ref: str


class SmartHttp:
    def __init__(
        self, git_dir: Path, branch: str, most_bytes: int = PUSH_BYTES, *, any_history: bool = False
    ) -> None:
        self._any_history = any_history
        self._git_dir = common_dir(git_dir)
        self._ref = HEADS + branch
        self._most_bytes = most_bytes

    def advertise(self, service: str, member: str = "") -> bytes:
        """`member` is who asks, unless they may push anything."""
        with closing(Repository(self._git_dir)) as repository:
            head = repository.refs.read(self._ref)
        if service == UPLOAD_PACK:
            refs = ["HEAD", self._ref]
            if member:
                refs.insert(1, member_ref(member))
            capabilities = f"{upload_pack.CAPABILITIES} symref=HEAD:{self._ref}"
        elif service == RECEIVE_PACK:
            refs, capabilities = [self._ref], _RECEIVE_CAPABILITIES
        else:
            raise GitmemError(
                Code.INVALID_ARGUMENT,
                "only git's smart protocol is served here",
                f"ask for the service {UPLOAD_PACK} or {RECEIVE_PACK}, as `git clone` does",
            )
        lines = [f"{head} {ref}" for ref in refs] if head else [f"{NO_COMMIT} capabilities^{{}}"]
        lines[0] += f"\0{capabilities}"
        listing = b"".join(packet(line + "\n") for line in lines)
        return packet(f"# service={service}\n") + FLUSH + listing + FLUSH

    def upload_pack(self, body: Iterable[bytes], gzipped: bool = False) -> Iterator[bytes]:
        """`gzipped` is whether the request has `Content-Encoding: gzip`, as git's long ones do."""
        with closing(Repository(self._git_dir)) as repository:
            head = repository.refs.read(self._ref)
            reader = _reader(body, gzipped, REQUEST_BYTES)
            # Some servers take an empty chunk for the end of the reply.
            yield from filter(None, upload_pack.answer(repository, head, reader))

    def receive_pack(self, body: Iterable[bytes], accept: Accept, gzipped: bool = False) -> bytes:
        """Read a whole push, and report for each ref what really became of it."""
        reader = _reader(body, gzipped, self._most_bytes)
        try:
            commands, capabilities = _read_commands(reader)
        except ProtocolError as error:
            raise GitmemError(Code.INVALID_ARGUMENT, f"this is not a git push: {error}") from None
        with closing(Repository(self._git_dir)) as repository:
            refusals = [self._apply(repository, each, reader, accept) for each in commands]
        # A client that is still sending would see a broken connection, and not the reasons.
        with suppress(ProtocolError):
            for _ in reader.rest():
                pass
        return _report(commands, refusals, capabilities) if commands else b""

    def _apply(
        self, repository: Repository, command: _Command, reader: Reader, accept: Accept
    ) -> str | None:
        old, new, ref = command
        if ref != self._ref:
            return f"only {self._ref} can be pushed here"
        if new == NO_COMMIT:
            return "the branch cannot be deleted"
        if old != repository.refs.read(ref):
            return _MOVED
        try:
            with os_errors():
                take_pack(repository, reader.rest(), [new])
                if not self._any_history and not is_ancestor(repository, old, new):
                    return "non-fast-forward: history here is never rewritten; fetch and merge"
                return accept(ref, old, new)
        except ProtocolError as error:
            return str(error)
        except GitmemError as error:
            # By this word gitmem's own client knows to try again.
            return f"{'busy: ' if error.retryable else ''}{error.message}\n{error.hint}".strip()


def _read_commands(reader: Reader) -> tuple[list[_Command], list[str]]:
    commands: dict[str, _Command] = {}
    capabilities: list[str] = []
    for line in reader.lines():
        line, _, offered = line.partition("\0")
        if line.startswith("shallow "):
            continue
        capabilities = capabilities or offered.split()
        old, new, ref = [*line.split(" ", 2), "", ""][:3]
        if not (is_id(old) and is_id(new) and 0 < len(ref) <= KIB) or ref in commands:
            raise ProtocolError(f"cannot understand {line[:120]!r}")
        commands[ref] = _Command(None if old == NO_COMMIT else old, new, ref)
        if len(commands) > _MOST_COMMANDS:
            raise ProtocolError("it names too many refs")
    return list(commands.values()), capabilities


def _report(commands: list[_Command], refusals: list[str | None], capabilities: list[str]) -> bytes:
    """A reason's first line goes beside its ref. All of a longer one is shown as a message."""
    status, messages = [packet("unpack ok\n")], ""
    for command, refusal in zip(commands, refusals, strict=True):
        first, _, more = (refusal or "").strip().partition("\n")
        line = f"ok {command.ref}" if refusal is None else f"ng {command.ref} {first or 'refused'}"
        status.append(packet(line[: 4 * KIB] + "\n"))
        messages += f"{first}\n{more}\n" if more else ""
    report = b"".join(status) + FLUSH if "report-status" in capabilities else b""
    if "side-band-64k" not in capabilities:
        return report
    return in_band(MESSAGE, messages.encode(errors="replace")) + in_band(DATA, report) + FLUSH


def _reader(body: Iterable[bytes], gzipped: bool, most_bytes: int) -> Reader:
    def bounded() -> Iterator[bytes]:
        size = 0
        for chunk in filter(None, _inflated(body) if gzipped else body):
            if (size := size + len(chunk)) > most_bytes:
                raise ProtocolError(f"the request is larger than {human_size(most_bytes)}")
            yield chunk

    chunks = bounded()
    return Reader(lambda: next(chunks, b""))


def _inflated(body: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
    try:
        for chunk in body:
            while chunk and not inflater.eof:
                yield inflater.decompress(chunk, MIB)
                chunk = inflater.unconsumed_tail
        yield inflater.flush()
    except zlib.error:
        raise ProtocolError("the request is not valid gzip") from None
