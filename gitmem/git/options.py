"""Reading and changing git's configuration of one repository."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path

from dulwich.config import Config, ConfigFile
from dulwich.repo import Repo

from gitmem import disk
from gitmem.git.gitconfig import GitConfig, looked_at
from gitmem.model.paths import decode_path, encode_path


class Options:
    """Keys are written as git writes them: `remote.origin.url`."""

    def __init__(self, repo: Repo, file: Path) -> None:
        self._repo = repo
        self._file = file
        self._parsed = (b"", ConfigFile())

    def get(self, key: str) -> str | None:
        """A value from this repository's own file, as it is now."""
        data = looked_at(self._file, disk.read) or b""
        if data != self._parsed[0]:
            self._parsed = (data, self._repo.get_config())
        return _value(self._parsed[1], key)

    def holds(self, key: str, value: str) -> bool:
        """Whether this repository's own file gives the key this value, among any others."""
        return bool(self.get(key)) and encode_path(value) in self._parsed[1].get_multivar(
            *_split(key)
        )

    def inherited(self, key: str) -> str | None:
        """The value that git would use here, wherever it is set."""
        return self.effective().text(key)

    def effective(self) -> GitConfig:
        """All that git would use here, as it is now."""
        return GitConfig(Path(self._repo.controldir()))

    def set(self, values: Mapping[str, str | None]) -> None:
        """Give keys one value each in this repository's file, or remove them where `None`."""
        config = ConfigFile.from_path(self._file, expand_includes=False)
        for key, value in values.items():
            if value is not None:
                config.set(*_split(key), encode_path(value))
            elif _value(config, key) is not None:
                config.remove(*_split(key))
        written = io.BytesIO()
        config.write_to_file(written)
        disk.replace(self._file, written.getvalue(), mode=self._file.stat().st_mode & 0o777)


def _split(key: str) -> tuple[tuple[bytes, ...], bytes]:
    section, _, name = encode_path(key).rpartition(b".")
    return tuple(section.split(b".", 1)), name


def _value(config: Config, key: str) -> str | None:
    try:
        return decode_path(config.get(*_split(key)))
    except KeyError:
        return None
