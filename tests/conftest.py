import io
import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from gitmem import KnowledgeBase
from gitmem.cli import entry
from tests.bases import FakeClock
from tests.programs import LONG, git

settings.register_profile(
    "gitmem",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=2000 if LONG else 100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("gitmem")


# Variables that lead a program to its user's files by a way other than the home folder.
_PERSONAL = ("GITMEM_", "GIT_", "XDG_", "CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "OPENCODE_")
_PERSONAL += ("ANTHROPIC_", "OPENAI_", "COPILOT_")


def move_home(patch, folder):
    patch.setenv("HOME", str(folder))
    patch.setenv("USERPROFILE", str(folder))
    # Windows' folders for settings. platformdirs heeds only the last two, and else asks the system.
    names = ("APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    for name in names:
        patch.setenv(name, str(folder / ".config"))


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Keep the developer's home folder and their git, gitmem and agent settings from every test."""
    config = tmp_path_factory.mktemp("config")
    (config / "gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with pytest.MonkeyPatch.context() as patch:
        # Downloaded models are the one thing that tests share with the real home folder.
        patch.setenv("HF_HOME", os.environ.get("HF_HOME") or str(cache / "huggingface"))
        for name in list(os.environ):
            if name.startswith(_PERSONAL) and not name.startswith("GITMEM_TEST_"):
                patch.delenv(name)
        move_home(patch, tmp_path_factory.mktemp("home"))
        # Hundreds of commands are run, and each would compile the package again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("GIT_CONFIG_GLOBAL", str(config / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CONFIG_HOME", str(config))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def temporary_home(isolated_environment, tmp_path_factory):
    """An empty home folder for this test alone, outside `tmp_path`."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        move_home(patch, folder)
        patch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
        yield folder


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def kb(tmp_path):
    """A new, empty base, as its operator."""
    with KnowledgeBase.init(tmp_path / "kb") as base:
        yield base


@pytest.fixture
def hub(tmp_path):
    git(tmp_path, "init", "--bare", "hub.git")
    return tmp_path / "hub.git"


@pytest.fixture
def machines(tmp_path, hub):
    """`a, b = machines(2)` gives bases that are in step through `hub`."""
    with ExitStack() as stack:

        def make(count, **options):
            first = stack.enter_context(KnowledgeBase.init(tmp_path / "machine-0", **options))
            first.remote(hub)
            first.sync()
            folders = (tmp_path / f"machine-{number}" for number in range(1, count))
            clones = (KnowledgeBase.clone(hub, folder, **options) for folder in folders)
            return [first, *map(stack.enter_context, clones)]

        yield make


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command line in this process, which is quick: `cli("-C", kb.root, "ls").out`."""

    def run(*args, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        monkeypatch.setenv("GITMEM_DEBUG", "1")
        capsys.readouterr()
        code = entry.run([str(arg) for arg in args])
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in args else None
        return SimpleNamespace(code=code, out=out, err=err, json=parsed)

    return run


def pytest_sessionfinish(session):
    """CI installs every program that the tests need, so a skip there is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nerror: tests were skipped, and NO_SKIPS is set")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
