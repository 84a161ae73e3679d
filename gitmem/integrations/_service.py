"""A systemd user unit or a launchd job that keeps a base's daemon running."""

from __future__ import annotations

import os
import plistlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gitmem.clients.launch import command_line
from gitmem.model.entries import short_hash
from gitmem.model.paths import printable

_UNIT = """\
[Unit]
Description=gitmem {command} for {label}

[Service]
ExecStart={start}
Environment={path}
Restart=on-failure
RestartSec=5
SyslogIdentifier=gitmem

[Install]
WantedBy=default.target
"""


@dataclass(frozen=True)
class Service:
    name: str
    file: str
    """Where it is installed."""
    text: str
    start: str
    """The shell command that starts it, now and at each login, or restarts it."""
    stop: str


def systemd_unit(root: Path, arguments: Sequence[str]) -> Service:
    words = command_line(root, arguments)
    # systemd takes these characters in an argument, but not in the program's own path.
    words = ["/usr/bin/env", *words] if re.search(r"""["'\\$*?\[]""", words[0]) else words
    text = _UNIT.format(
        command=arguments[0],
        label=_label(root),
        start=" ".join(_quoted(word.replace("$", "$$")) for word in words),
        path=_quoted(f"PATH={_search_path()}"),
    )
    name, config = f"{_name(root)}.service", os.environ.get("XDG_CONFIG_HOME")
    file = Path(config or Path.home() / ".config", "systemd/user", name)
    steps = ("daemon-reload", f"enable {name}", f"restart {name}")
    start = " && ".join(f"systemctl --user {step}" for step in steps)
    return Service(name, str(file), text, start, f"systemctl --user disable --now {name}")


def launchd_job(root: Path, arguments: Sequence[str]) -> Service:
    name, library = _name(root), Path.home() / "Library"
    log, file = str(library / "Logs" / f"{name}.log"), library / "LaunchAgents" / f"{name}.plist"
    job = {
        "Label": name,
        "ProgramArguments": command_line(root, arguments),
        "EnvironmentVariables": {"PATH": _search_path()},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    domain = f"gui/{os.getuid()}"
    stop = f"launchctl bootout {domain}/{name}"
    start = f"{stop} 2>/dev/null; launchctl bootstrap {domain} {shlex.quote(str(file))}"
    return Service(name, str(file), plistlib.dumps(job).decode(), start, stop)


def _name(root: Path) -> str:
    """One for each base, since `watch` and `serve` cannot both run there."""
    return f"gitmem-{_label(root)}-{short_hash(os.fsencode(root).hex())}"


def _label(root: Path) -> str:
    return "-".join(re.findall("[A-Za-z0-9]+", root.name))[:40] or "base"


def _search_path() -> str:
    """A service starts with a bare PATH, which may lack git, ssh or the model's command."""
    folders = dict.fromkeys(os.get_exec_path())
    return os.pathsep.join(f for f in folders if os.path.isabs(f) and printable(f) == f)


def _quoted(word: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'
