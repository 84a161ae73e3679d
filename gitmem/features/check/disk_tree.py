"""Any folder read as a tree, with no repository behind it."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from gitmem.errors import from_os_error
from gitmem.git.ignore import Rules
from gitmem.model.limits import ATTACHMENT_BYTES
from gitmem.model.paths import encode_path, is_under, printable
from gitmem.model.problems import Problem
from gitmem.worktree.walk import walk_files


class DiskTree:
    """The files that a commit would take, and the `targets` even where it would not."""

    def __init__(self, root: Path, targets: Sequence[str]) -> None:
        self._folder = root
        self._root = os.fsencode(root) + b"/"
        self._rules = Rules(root, root / ".git")
        self.unreadable: dict[str, Problem] = {}
        self.chosen = sorted({path for target in targets for path in self._walk(target)})
        """The files that the targets name."""
        others = () if "" in targets else self._walk("")
        self._paths = sorted({*self.chosen, *others})
        self.unreadable = {
            path: problem
            for path, problem in self.unreadable.items()
            if any(is_under(path, target) for target in targets)
        }

    def paths(self, folder: str = "") -> list[str]:
        return [path for path in self._paths if is_under(path, folder)]

    def read(self, path: str) -> bytes | None:
        """A file past every limit is cut short, just after the point that proves it so."""
        try:
            with open(self._root + encode_path(path), "rb") as file:
                size = os.fstat(file.fileno()).st_size
                return file.read(min(size, ATTACHMENT_BYTES) + 1)
        except (FileNotFoundError, IsADirectoryError):
            return None
        except OSError as error:
            self._note(path, error)
            return None

    def _walk(self, target: str) -> Iterator[str]:
        mode = os.lstat(self._root + encode_path(target)).st_mode
        if stat.S_ISREG(mode):
            yield target
        elif stat.S_ISDIR(mode):
            # Inside a folder that is itself ignored, the rules would leave nothing to check.
            heeds_rules = not self._rules.ignored(target, True)

            def is_ignored(path: str, is_folder: bool) -> bool:
                return heeds_rules and self._rules.ignored(path, is_folder)

            for path, _ in walk_files(self._folder, target, skip=is_ignored, on_error=self._note):
                yield path

    def _note(self, path: str, error: OSError) -> None:
        failure = from_os_error(error)
        message = f"{printable(failure.message)}; {failure.hint}"
        self.unreadable[path] = Problem(printable(path) or ".", 1, failure.code.value, message)
