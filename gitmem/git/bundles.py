"""Git bundles (`man gitformat-bundle`) of a branch's history. No `git` program is needed."""

from __future__ import annotations

import os
import re
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from gitmem import disk, system
from gitmem.errors import Code, GitmemError
from gitmem.git.refs import HEADS
from gitmem.git.remote.incoming import take_pack
from gitmem.git.remote.packets import ProtocolError
from gitmem.git.remote.reachable import Graph, Incomplete
from gitmem.git.repository import Repository
from gitmem.model.limits import KIB, MIB
from gitmem.model.paths import decode_path, encode_path

_HEADER = re.compile(rb"# v2 git bundle\n([0-9a-f]{40}) HEAD\n\1 refs/heads/([^\n]+)\n\n")


def write_bundle(repository: Repository, branch: str, head: str, file: Path) -> None:
    """Replace `file`, but only with a bundle that has been read back into an empty repository."""
    graph = Graph(repository.objects.find)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".unfinished-") as scratch:
        draft = Path(scratch, file.name)
        with open(draft, "wb") as out:
            out.write(encode_path(f"# v2 git bundle\n{head} HEAD\n{head} {HEADS}{branch}\n\n"))
            try:
                out.writelines(graph.pack(graph.down_to([head], lambda _: False), deltas=True))
            except Incomplete as error:
                raise error.as_error() from None
        disk.flush_path(draft)
        unbundle(draft, Path(scratch))
        os.chmod(draft, 0o600)
        system.rename(draft, file)
    disk.flush_path(file.parent)


def unbundle(file: Path, root: Path) -> str:
    """Make a repository in `root` with a bundle's objects, and give its head. No branch moves."""
    with open(file, "rb") as bundle:
        header = _HEADER.match(bundle.read(4 * KIB))
        if not header:
            raise _damaged(file, "it does not begin as one of gitmem's bundles")
        head = header[1].decode()
        bundle.seek(header.end())
        with closing(Repository.create(root, decode_path(header[2]))) as repository:
            try:
                take_pack(repository, iter(partial(bundle.read, MIB), b""), [head])
            except ProtocolError as error:
                raise _damaged(file, str(error)) from None
    return head


def _damaged(file: Path, why: str) -> GitmemError:
    hint = "use another copy of the backup, or make it again"
    return GitmemError(Code.CORRUPT_REPOSITORY, f"{file} is damaged: {why}", hint)
