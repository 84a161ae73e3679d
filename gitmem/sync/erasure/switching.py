"""Putting a rewrite in place: the branch, every other ref of its history, and what waits here."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from gitmem import disk
from gitmem.git import purging
from gitmem.git.refs import HEADS
from gitmem.git.remote.local_hub import all_refs
from gitmem.model.erased_text import Redactor
from gitmem.model.paths import decode_path
from gitmem.replica.purge import Switch
from gitmem.replica.replica import Replica
from gitmem.sync.erasure.past import Past
from gitmem.sync.erasure.rewriting import COMMIT_ID, Rewrite
from gitmem.sync.erasure.unsent import Lease, Unsent
from gitmem.sync.upstream import Upstream

_STASH = "refs/stash"


def related_refs(past: Past, branch: str) -> dict[str, str]:
    """The branch, and each ref that shares history with it. Source code beside a base does not."""
    repository = past.repository
    refs = all_refs(repository)
    own = set(past.walk([refs[HEADS + branch]]))
    roots = {past.shape(name) for name in own if not past.commit(name).parents}
    related = {}
    for ref, name in refs.items():
        commit = repository.resolve(name, None)
        if commit is None:
            continue
        # By shape, since even the first commit may have been rewritten.
        beside = [past.commit(each) for each in past.walk([commit], own)]
        joins = commit in own or any(not own.isdisjoint(each.parents) for each in beside)
        begins_alike = any(past.shape(each.id) in roots for each in beside if not each.parents)
        if joins or begins_alike or ref.startswith("refs/gitmem/"):
            related[ref] = name
    return related


def tips(past: Past, branch: str) -> list[str]:
    """The commits from which all that an erasure covers is reached."""
    repository = past.repository
    refs = related_refs(past, branch)
    names = [refs[HEADS + branch], *refs.values()]
    if _STASH in refs:
        names += purging.logged(repository, _STASH)
    return list(filter(None, (repository.resolve(name, None) for name in names)))


def switch(
    replica: Replica,
    rewrite: Rewrite,
    old: str,
    new: str,
    *,
    replaces: str | None = None,
    to_send: bool = False,
) -> None:
    """Within `transact`, with no sync under way: move the branch to `new`, and destroy the rest.

    `to_send` if the remote has yet to get this history, in place of its commit `replaces`; by
    default that is the one last merged.
    """
    working_copy = replica.working_copy
    upstream = Upstream(replica)
    unsent = Unsent(replica, upstream)
    refs = related_refs(rewrite.past, working_copy.branch)
    del refs[HEADS + working_copy.branch]
    images = {ref: rewrite.image(name) for ref, name in refs.items()}
    files = {unsent.offered_file: ""}
    if _STASH in refs:
        files |= _stash_log(rewrite)
    if to_send and upstream.url:
        lease = unsent.lease()
        shared = lease.shared if lease else unsent.shared()
        if replaces or not lease:
            replaces = replaces or upstream.merged()
            shared = list(dict.fromkeys(filter(None, [replaces, *shared])))
            files[unsent.file] = json.dumps(vars(Lease(replaces, shared)))
            if replaces:
                images[unsent.ref] = rewrite.image(replaces)
    _redact_waiting(replica, rewrite.removal.redactor)
    replica.switch(Switch(old, new, images, _within_git(replica, files)))


def _within_git(replica: Replica, files: Mapping[Path, str]) -> dict[str, str]:
    top = replica.repository.common_dir
    return {os.path.relpath(file, top): text for file, text in files.items()}


def _stash_log(rewrite: Rewrite) -> dict[Path, str]:
    """All stashes but the last are only in this log."""
    repository = rewrite.past.repository
    file = repository.common_dir / "logs" / _STASH
    lines = []
    for line in decode_path(disk.read(file) or b"").splitlines():
        ids = COMMIT_ID.findall(line[:81])
        images = [rewrite.image(name) if repository.has_commit(name) else "0" * 40 for name in ids]
        lines.append(" ".join(images) + rewrite.removal.message(line[81:]) + "\n")
    return {file: "".join(lines)}


def _redact_waiting(replica: Replica, redactor: Redactor) -> None:
    """Conversations that were captured and not yet stored would bring the text back."""
    working_copy = replica.working_copy
    folders = [working_copy.local]
    if working_copy.is_nested:
        folders.append(working_copy.root.parent / ".git" / working_copy.local.name)
    for file in (file for folder in folders for file in folder.glob("capture/[!.]*.json")):
        # It is gone if another process has just stored it.
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError):
            item = json.loads(file.read_bytes())
            text = redactor.redact(item["text"])
            redacted = item | {"text": text, "files": list(map(redactor.redact, item["files"]))}
            if redacted != item:
                disk.replace(file, json.dumps(redacted).encode(), mode=0o600)
