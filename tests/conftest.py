import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.programs import LONG

settings.register_profile(
    "gitmem",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=2000 if LONG else 100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("gitmem")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Keep the developer's own git and gitmem settings out of every test."""
    config = tmp_path_factory.mktemp("config")
    (config / "gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GITMEM_", "GIT_")) and name != "GITMEM_TEST_LONG":
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(config / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CONFIG_HOME", str(config))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


def pytest_sessionfinish(session):
    """CI installs every program that the tests need, so a skip there is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nerror: tests were skipped, and NO_SKIPS is set")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
