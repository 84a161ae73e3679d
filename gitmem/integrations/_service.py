"""A systemd user unit, a launchd job or a scheduled task that keeps a base's daemon running."""

from __future__ import annotations

import getpass
import os
import plistlib
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

import platformdirs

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
# Left to itself, Windows would stop it on battery or after three days, and run it at low priority.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>gitmem {command} for {label}</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <Enabled>true</Enabled>
      <UserId>{user}</UserId>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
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

    @property
    def content(self) -> bytes:
        return self.text.encode("utf-16" if self.file.endswith(".xml") else "utf-8")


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
    domain = f"gui/{os.getuid()}" if hasattr(os, "getuid") else "gui/$UID"
    stop = f"launchctl bootout {domain}/{name}"
    start = f"{stop} 2>/dev/null; launchctl bootstrap {domain} {shlex.quote(str(file))}"
    return Service(name, str(file), plistlib.dumps(job).decode(), start, stop)


def scheduled_task(root: Path, arguments: Sequence[str]) -> Service:
    """Its commands are PowerShell's."""
    name, words = _name(root), command_line(root, arguments)
    folder = platformdirs.user_data_path("gitmem", appauthor=False) / "tasks"
    file, log = folder / f"{name}.xml", folder / f"{name}.log"
    supervised = ["-P", "-m", f"{__package__}._supervisor", str(log), *words]
    user = "\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))
    text = _TASK.format(
        command=arguments[0],
        label=_label(root),
        user=escape(user),
        # The Python that opens no window.
        program=escape(f'"{Path(words[0]).with_name("pythonw.exe")}"'),
        arguments=escape(subprocess.list2cmdline(supervised)),
    )
    quoted, end = str(file).replace("'", "''"), f"schtasks /End /TN {name}"
    start = f"schtasks /Create /F /TN {name} /XML '{quoted}'; {end}; schtasks /Run /TN {name}"
    return Service(name, str(file), text, start, f"{end}; schtasks /Delete /F /TN {name}")


FORMATS = {"systemd": systemd_unit, "launchd": launchd_job, "task": scheduled_task}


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
