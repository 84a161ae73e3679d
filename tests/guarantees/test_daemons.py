import itertools
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bases import command_line, eventually
from tests.programs import LONG, assert_clean, git
from tests.replicas import committed, saved, settle

FILES = ("MEMORY.md", "memory/2026-06-01.md")
SECONDS = 60 if LONG else 4


@pytest.fixture
def bases(machines, hub, tmp_path):
    """Three bases under real daemons. The last reaches the hub through a link, which can be cut."""
    bases = machines(3)
    bases[0].memoize("MEMORY.md", "# Memory\n\n")
    (tmp_path / "cable").symlink_to(hub)
    bases[2].remote(tmp_path / "cable")
    settle(*bases)
    daemons = []
    try:
        for kb in bases:
            (kb.root / "memory").mkdir()
            with open(tmp_path / f"{kb.root.name}.log", "w") as log:
                command = command_line("-C", kb.root, "watch", "--interval", "0.5")
                daemons.append(subprocess.Popen(command, stdout=log, stderr=log))
        eventually(lambda: all(kb.status().daemon for kb in bases))
        yield bases
    finally:
        for daemon in daemons:
            daemon.send_signal(signal.SIGTERM)
        assert [daemon.wait(60) for daemon in daemons] == [0, 0, 0]


def keep_appending(kb, by_hand, until):
    written = []
    for number in itertools.takewhile(lambda _: time.monotonic() < until, itertools.count()):
        path, line = FILES[number % 2], f"- {kb.root.name} {by_hand} {number}"
        if by_hand:
            subprocess.run(["sh", "-c", 'echo "$0" >> "$1"', line, kb.root / path], check=True)
        else:
            kb.append(path, line)
        written.append((path, line))
        time.sleep(0.2)
    return written


def lines_of(kb):
    files = committed(kb)
    lines = ((path, line) for path in FILES for line in files.get(path, "").splitlines())
    return Counter((path, line) for path, line in lines if line.startswith("- "))


def test_three_daemons_end_on_one_commit_with_every_line_once(bases, hub, tmp_path):
    until = time.monotonic() + SECONDS
    with ThreadPoolExecutor(6) as pool:
        writers = [
            pool.submit(keep_appending, kb, by_hand, until)
            for kb in bases
            for by_hand in (True, False)
        ]
        time.sleep(SECONDS / 4)
        (tmp_path / "cable").unlink()
        time.sleep(SECONDS / 2)
        (tmp_path / "cable").symlink_to(hub)
        written = Counter(line for writer in writers for line in writer.result())

    def is_settled():
        is_one = {kb.head for kb in bases} == {git(hub, "rev-parse", "main")}
        is_whole = is_one and lines_of(bases[0]).keys() == written.keys()
        return is_whole and all(saved(kb) == committed(kb) for kb in bases)

    eventually(lambda: time.sleep(0.2) or is_settled(), 120)
    print(f"{written.total()} lines, settled {time.monotonic() - until:.1f} s after the last")
    assert lines_of(bases[0]) == written
    assert committed(bases[0]).keys() == {"gitmem.yaml", *FILES}
    for kb in bases:
        assert kb.status().problems == []
        assert_clean(kb.root)
    assert "Traceback" not in "".join(log.read_text() for log in tmp_path.glob("*.log"))
