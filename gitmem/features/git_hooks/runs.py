"""What the hook scripts do when git runs them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from pathlib import Path

from gitmem import clock, disk
from gitmem.checks.admission import refusals
from gitmem.checks.report import file_problems
from gitmem.core.base import Base
from gitmem.errors import GitmemError
from gitmem.features.check.validation import Checked, check_staged, folder_settings
from gitmem.git.command import StagedTree, changed_paths, merge_with_markers
from gitmem.git.quarantine import ReceivingRepository
from gitmem.merge.both import saved_like, with_markers
from gitmem.merge.files import merge_versions
from gitmem.model import layout
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page
from gitmem.model.problems import Problem
from gitmem.model.text import decode
from gitmem.sync.erasure import hub as erasures
from gitmem.sync.erasure.twins import returning
from gitmem.sync.gate import push_refusals

_MOST_RELATED = 5000
"""In a base of more files, warnings about links and ids would make each commit take seconds."""


def pre_commit(root: Path) -> Checked:
    return check_staged(root, most_related=_MOST_RELATED)


def post_merge(root: Path) -> Checked:
    """Index what arrived, and give its errors, since git runs no pre-commit hook for a merge."""
    # The index is only a cache, which the next read brings up to date anyway.
    with contextlib.suppress(GitmemError, OSError):
        if (root / layout.CONFIG).is_file():
            with contextlib.closing(Base(root, clock.now)) as base:
                base.shared.index.catch_up(base.shared.head())
    paths = changed_paths(root, "--cached", "ORIG_HEAD")
    with StagedTree(root) as tree:
        settings = folder_settings(root, tree.read(layout.CONFIG))
        found = file_problems(tree, paths, settings, across_pages=False)
    return Checked.of((problem for problem in found if problem.severity == "error"), len(paths))


def pre_receive(hub: Path, updates: Iterable[str]) -> list[Problem]:
    """Why the push is refused. Each update is git's line `OLD NEW REF`."""
    found: list[Problem] = []
    with contextlib.closing(ReceivingRepository(hub)) as repository:
        main = f"refs/heads/{repository.refs.checked_out()}"
        head = repository.refs.read(main)
        for line in filter(str.strip, updates):
            old, new = (repository.resolve(name, None) for name in line.split()[:2])
            if not new:
                continue
            ref = line.split()[-1]
            verdict = erasures.judge(repository, old, new)
            refusal = verdict.refusal
            if ref != main and returning(repository, head, new):
                refusal = erasures.BRINGS_BACK
            if refusal:
                found.append(Problem(ref, 1, "erased", f"{refusal}; {erasures.ADVICE}"))
            else:
                # A new branch or tag is held to what it adds, not to the history it starts from.
                found += push_refusals(repository, verdict.known or head, new)
    return list(dict.fromkeys(found))


def merge_driver(base: Path, ours: Path, theirs: Path, path: str, marker_size: int) -> bool:
    """Merge into the file `ours`. False leaves each clash there between git's markers."""
    old, one, other = (file.read_bytes() for file in (base, ours, theirs))
    # Git passes an empty base where both sides created the file.
    merge = merge_versions(path, old or None, one, other)
    settings = folder_settings(Path.cwd(), disk.read(layout.CONFIG))

    def faults(data: bytes) -> set[str]:
        problems = refusals(path, data, settings)
        own = parse_page(path, data).problems if is_page(path) else []
        return {problem.code for problem in (*problems, *own) if problem.severity == "error"}

    known = faults(one) | faults(other)
    if merge.merged is None:
        first, second = (decode(data).content for data in (merge.ours, merge.theirs))
        marked = with_markers(first, second, ("ours", "theirs"), marker_size)
        ours.write_bytes(saved_like(merge.ours, marked))
        return False
    if faults(merge.merged) <= known:
        ours.write_bytes(merge.merged)
        return True
    is_clean = merge_with_markers([ours, base, theirs], marker_size)
    return is_clean and faults(ours.read_bytes()) <= known
