"""How another program starts this installation of gitmem, and how to read such a command again."""

from __future__ import annotations

import itertools
import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal

from gitmem import origin
from gitmem.errors import Code, GitmemError
from gitmem.model.paths import decode_path, printable
from gitmem.model.projects import AUTO

NAME = "gitmem"
Shell = Literal["sh", "powershell"]

_WITH_A_VALUE = ("-C", "--agent", "--as", "--user", "--thread", "--project", "--client", "--tools")


@dataclass(frozen=True)
class Launch:
    """A command in a client's settings that runs `gitmem hook` or `gitmem mcp`."""

    words: tuple[str, ...]
    options: dict[str, str]
    """Those that take a value, by their flag."""

    @property
    def base(self) -> str:
        """The folder that it names, with links followed; empty if it names none."""
        named = self.options.get("-C")
        return os.path.realpath(origin.path(os.path.expanduser(named))) if named else ""

    @property
    def is_from_setup(self) -> bool:
        """Whether it has the form that `setup` writes, and so was not written by hand."""
        ends = (("--capture",), ("--project", AUTO))
        has_end = any(self.words[-len(end) :] == end for end in ends)
        return self.words[1:4] == ("-P", "-m", NAME) and has_end

    @property
    def can_run(self) -> bool:
        """Not so for a teammate's paths in a committed file, or after gitmem has been moved."""
        import shutil

        program = origin.path(self.words[0]) if os.path.dirname(self.words[0]) else self.words[0]
        is_found = bool(shutil.which(program, path=origin.variable("PATH") or os.defpath))
        return is_found and os.path.isdir(self.base or origin.path())


def command_line(root: Path, arguments: Sequence[str]) -> list[str]:
    """It needs no PATH, and with `-P` no `gitmem` folder where it starts can stand in for ours."""
    # Under an ASCII locale too, a path is written down as the UTF-8 that it is. Windows takes
    # forward slashes, and no shell reads them as escapes.
    paths = (Path(sys.executable).as_posix(), root.as_posix())
    program, folder = (decode_path(os.fsencode(path)) for path in paths)
    words = [program, "-P", "-m", NAME, "-C", folder, *arguments]
    for word in words:
        if printable(word) != word:
            message = f"'{printable(word)}' holds a control character or is not UTF-8"
            raise GitmemError(Code.INVALID_PATH, f"{message}; nothing was written", "rename it")
    return words


def shell_line(words: Sequence[str], shell: Shell) -> str:
    """The words as one command. If none needs quotes, every shell reads it alike, cmd too."""
    line = shlex.join(words)
    if shell == "sh" or "'" not in line:
        return line
    return "& " + " ".join("'" + word.replace("'", "''") + "'" for word in words)


def read_line(line: object, subcommand: str) -> Launch | None:
    """The command, if it runs that subcommand of gitmem and nothing else."""
    if not isinstance(line, str):
        return None
    if line.startswith("& '"):
        line = line.removeprefix("& ").replace("''", "'\"'\"'")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return None
    if any(word and not word.strip("();<>|&") for word in words):
        return None
    return read_words(words, subcommand)


def read_words(words: Sequence[object], subcommand: str) -> Launch | None:
    """The command, if it runs that subcommand of any installation of gitmem."""
    texts = tuple(map(str, words))
    if subcommand not in texts:
        return None
    is_program = PureWindowsPath(texts[0]).name.removesuffix(".exe") == NAME
    if not is_program and ("-m", NAME) not in (texts[1:3], texts[2:4]):
        return None
    pairs = itertools.pairwise(texts)
    return Launch(texts, {flag: value for flag, value in pairs if flag in _WITH_A_VALUE})
