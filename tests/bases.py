"""Real bases and hubs for tests. `conftest.py` makes fixtures of them."""

import json
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from gitmem import GitmemError


class FakeClock:
    """A clock that moves only when told. Pass it as `clock=`."""

    def __init__(self, start="2026-06-01T12:00:00"):
        self.time = datetime.fromisoformat(start).replace(tzinfo=UTC)

    def __call__(self):
        return self.time

    def advance(self, **amount):
        self.time += timedelta(**amount)


def save(kb, path, content):
    """Write a file as a person's editor would."""
    file = kb.root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)


def on_disk(kb, path):
    return (kb.root / path).read_text()


def hits(kb, query, **options):
    return [hit.path for hit in kb.search(query, **options).hits]


def refused(code, function, *args, **options):
    """The error that a call must raise."""
    with pytest.raises(GitmemError) as caught:
        function(*args, **options)
    assert caught.value.code == code, caught.value.message
    return caught.value


def command_line(*args):
    return [sys.executable, "-m", "gitmem", *map(str, args)]


def run_gitmem(folder, *args, **options):
    """Run the real command in a process of its own."""
    options.setdefault("input", "")
    return subprocess.run(
        command_line(*args), cwd=folder, capture_output=True, text=True, timeout=120, **options
    )


def gitmem_json(folder, *args, **options):
    done = run_gitmem(folder, *args, "--json", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def eventually(condition, seconds=60):
    """Wait for something that another process or thread is about to do."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
