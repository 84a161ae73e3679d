"""System programs that tests run."""

import os
import shutil
import subprocess

import pytest

LONG = bool(os.environ.get("GITMEM_TEST_LONG"))
_NEEDED = ("PATH", "PYTHONPATH", "SYSTEMROOT", "TMPDIR")


def require(program):
    """The program's path. Skips the test where it is not installed."""
    found = shutil.which(program) or shutil.which(program, path="/usr/sbin:/usr/local/sbin")
    if not found:
        pytest.skip(f"needs {program}, which is not on PATH")
    return found


def run_git(folder, *args, **options):
    """Run real git and return the finished process, whatever its exit code."""
    command = [require("git"), "-C", str(folder), *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def git(folder, *args, **options):
    """Run real git, which must succeed, and return what it printed."""
    done = run_git(folder, *args, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def leave_home(folder):
    """For a program run outside pytest: an empty home folder, and no variable of its user's."""
    folder.mkdir(exist_ok=True)
    (folder / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    kept = {name: os.environ[name] for name in _NEEDED if name in os.environ}
    os.environ.clear()
    os.environ.update(kept, HOME=str(folder), USERPROFILE=str(folder), GIT_CONFIG_NOSYSTEM="1")


def assert_clean(folder):
    """Real git finds nothing to commit and nothing broken."""
    assert git(folder, "status", "--porcelain") == ""
    git(folder, "fsck", "--strict", "--no-dangling")
