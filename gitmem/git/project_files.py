"""Looking at the files of a project on this machine, and at nothing outside its folder."""

from __future__ import annotations

import contextlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from gitmem import disk
from gitmem.model.changes import blob_id
from gitmem.model.citations import Citation, is_inside
from gitmem.model.paths import name_of

_LARGEST_FILE = 2 << 20
_GIT_SECONDS = 1.5
_MOST_RENAMES = 5
_MOST_UNTRACKED = 200


@dataclass(frozen=True)
class ProjectFiles:
    top: Path
    """The top folder of one worktree, with no symbolic link in it."""
    here: Path
    """The folder in it where the caller works."""

    @classmethod
    def around(cls, folder: Path) -> ProjectFiles | None:
        here = Path(os.path.realpath(folder))
        tops = (top for top in (here, *here.parents) if os.path.exists(top / ".git"))
        top = next(tops, None)
        return cls(top, here) if top else None

    def named(self, given: str) -> str | None:
        """The path from the top of a file that is there, given from here, the top or the root."""
        paths = (self.relative(given, start) for start in (self.here, self.top))
        return next((path for path in paths if path and self.has(path)), None)

    def relative(self, given: str, start: Path) -> str | None:
        """The path from the top, if it is within the project. The file need not exist."""
        with contextlib.suppress(OSError, ValueError):
            place = Path(os.path.normpath(start / given))
            if not place.is_relative_to(self.top) and os.path.isabs(given):
                # The way to the project may itself lead through a link.
                place = Path(os.path.realpath(place))
            path = place.relative_to(self.top).as_posix()
            return path if is_inside(path) else None
        return None

    def has(self, file: str) -> bool:
        return self._place(file) is not None

    def read(self, file: str) -> bytes | None:
        """`None` also for a file that is too large, or that may not be read."""
        with contextlib.suppress(OSError):
            if (place := self._place(file)) and place.stat().st_size <= _LARGEST_FILE:
                return disk.read(place)
        return None

    def new_name(self, gone: Citation) -> str | None:
        """Where a file that is gone now stands, whether or not the move has been committed."""
        file = gone.file
        for _ in range(_MOST_RENAMES):
            commit = self._git("log", "-1", "--format=%H", "--diff-filter=D", "--", file)
            moved = self._renamed(file, "diff", "HEAD")
            if not moved and commit:
                moved = self._renamed(file, "show", "--format=", commit[0].strip())
            if not moved:
                break
            if self.has(moved):
                return moved
            file = moved
        return self._moved_by_hand(file, gone.blob)

    def _place(self, file: str) -> Path | None:
        """A link that leads out of the project counts as no file."""
        if not is_inside(file):
            return None
        place = Path(os.path.realpath(self.top / file))
        is_ours = place.is_relative_to(self.top) and ".git" not in place.relative_to(self.top).parts
        return place if is_ours and os.path.isfile(place) else None

    def _renamed(self, file: str, *command: str) -> str | None:
        fields = self._git(*command, "-M", "--diff-filter=R", "--name-status", "-z", "--")
        return dict(zip(fields[1::3], fields[2::3], strict=False)).get(file)

    def _moved_by_hand(self, file: str, blob: str) -> str | None:
        """An untracked file that has the content which was cited, or was last committed."""
        committed = self._git("ls-tree", "-z", "HEAD", "--", file)
        blobs = tuple(filter(None, [blob, *(entry.split()[2] for entry in committed)]))
        untracked = self._git("ls-files", "--others", "--exclude-standard", "-z")
        untracked.sort(key=lambda other: name_of(other) != name_of(file))
        for other in untracked[:_MOST_UNTRACKED]:
            if (data := self.read(other)) and blob_id(data).startswith(blobs):
                return other
        return None

    def _git(self, *args: str) -> list[str]:
        """Its output, split at each NUL. Nothing where git is missing, fails or is slow."""
        # Inside one of git's hooks, these name the repository that is being committed to.
        unwanted = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(
                ["git", "--literal-pathspecs", "--no-optional-locks", *args],
                cwd=self.top,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_GIT_SECONDS,
                check=True,
            )
            return [os.fsdecode(field) for field in done.stdout.split(b"\0") if field]
        return []
