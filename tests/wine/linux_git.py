"""The git of the Linux machine, for tests that run under Wine.

Tests use it to make hubs, to act as a person's git and to check what gitmem wrote. gitmem itself
finds no git there. Wine starts a Linux program but cannot wait for it, so files carry the result.
"""

import _winapi
import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

_WINDOWS_PATH = re.compile(r"(?<![A-Za-z])([TZ]):([\\/].*)")
_DRIVES = {"Z": "", "T": os.environ["GITMEM_TEST_DRIVE_T"]}
_SHELL = r"C:\linux-sh.exe"
"""A link to /bin/sh, which `run` makes."""


def on_linux(word):
    return _WINDOWS_PATH.sub(lambda path: _DRIVES[path[1]] + path[2].replace("\\", "/"), str(word))


def run(command, *, cwd=None, env=None, input=b"", text=False, errors="strict", check=False, **_):
    """`subprocess.run`, for a git command whose output is captured."""
    variables = {
        name: on_linux(value)
        for name, value in (env or os.environ).items()
        if name.startswith(("GIT_", "XDG_")) or name == "HOME"
    }
    variables["PATH"] = os.environ["GITMEM_TEST_LINUX_PATH"]
    settings = [f"{name}={value}" for name, value in variables.items()]
    # A remote that gitmem has stored is a Windows path, at which git would see an SSH host.
    remotes = ["-c", f"url.{_DRIVES['T']}/.insteadOf=T:/"]
    git = ["env", "-i", *settings, "git", *remotes, "-C", on_linux(cwd or os.getcwd())]
    line = shlex.join([*git, *map(on_linux, command[1:])])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        files = Path(scratch)
        (files / "in").write_bytes(input.encode() if isinstance(input, str) else input)
        script = f"cd {shlex.quote(on_linux(scratch))}\n{line} <in >out 2>err\n"
        script += "echo $? >ending; mv ending code\n"
        (files / "script").write_bytes(script.encode(errors="surrogateescape"))
        start = subprocess.list2cmdline([_SHELL, on_linux(files / "script")])
        _winapi.CreateProcess(_SHELL, start, None, None, False, 0, None, None, None)
        deadline = time.monotonic() + 120
        while not (files / "code").exists():
            assert time.monotonic() < deadline, f"{command} did not end"
            time.sleep(0.005)
        code, out, err = ((files / name).read_bytes() for name in ("code", "out", "err"))
    if text:
        out, err = (each.decode(errors=errors).replace("\r\n", "\n") for each in (out, err))
    done = subprocess.CompletedProcess(command, int(code), out, err)
    if check:
        done.check_returncode()
    return done
