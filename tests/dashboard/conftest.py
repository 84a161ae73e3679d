"""One browser and one server for all these tests. Each test changes only pages of its own."""

from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import pytest

from gitmem import KnowledgeBase
from tests.dashboard.scene import stage
from tests.dashboard.tabs import Tab, chromium
from tests.serving import served

_running = ExitStack()


@cache
def _browser():
    _running.callback(_browser.cache_clear)
    return _running.enter_context(chromium())


@cache
def _server(temporary):
    _running.callback(_server.cache_clear)
    kb = _running.enter_context(KnowledgeBase.open(stage(Path(mkdtemp(dir=temporary)))))
    return _running.enter_context(served(kb))


@cache
def _shared_tab(server):
    _running.callback(_shared_tab.cache_clear)
    return Tab(_browser().new_context(reduced_motion="reduce"), server.url, server.token)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    """Playwright keeps an event loop running in this thread, so it must not outlive the folder."""
    try:
        return (yield)
    finally:
        if nextitem is None or nextitem.path.parent != Path(__file__).parent:
            _running.close()


@pytest.fixture
def site(tmp_path_factory):
    return _server(tmp_path_factory.getbasetemp())


@pytest.fixture
def open_tab(site):
    """Opens a browser profile of its own. Any error that the test did not expect fails it."""
    tabs = []

    def make(token=site.token, server=site, **options):
        context = _browser().new_context(reduced_motion="reduce", **options)
        tabs.append(Tab(context, server.url, token))
        return tabs[-1]

    yield make
    errors = [error for tab in tabs for error in tab.leave()]
    for tab in tabs:
        tab.page.context.close()
    assert errors == []


@pytest.fixture
def tab(site):
    """The operator's tab, which is kept between tests, as a new profile costs a second."""
    shared = _shared_tab(site)
    yield shared
    assert shared.leave() == []
