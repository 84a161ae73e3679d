"""The rows beside basic-memory, which gets a home folder and a copy of the pages to itself."""

import json
import os
import subprocess
from contextlib import contextmanager
from functools import partial

from tests.benchmarks.speed.bench import GITMEM, run
from tests.benchmarks.speed.figures import Line
from tests.benchmarks.speed.pages import keywords, write_pages
from tests.benchmarks.speed.reading import finding, searching
from tests.benchmarks.speed.writing import new_page

_NAME = "basic-memory"
_SETTINGS = {
    "DEFAULT_SEARCH_TYPE": "text",
    "AUTO_UPDATE": "false",
    "LOGFIRE_ENABLED": "false",
    "NO_PROMOS": "1",
    "FORCE_LOCAL": "true",
}
_OFFLINE = {"FASTMCP_CHECK_FOR_UPDATES": "off", "HF_HUB_OFFLINE": "1"}
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


def rival(bench):
    if not bench.rival:
        return
    pages, home = list(bench.prose.pages(bench.count(1_000))), bench.empty("rival")
    base, at = home / "gitmem", f"at {len(pages):,} pages"
    for folder in (base, home / "pages"):
        write_pages(folder, pages)
    settings = {f"BASIC_MEMORY_{name}": value for name, value in _SETTINGS.items()}
    places = {"HOME": str(home), "BASIC_MEMORY_HOME": str(home / "pages")}
    environment = {"PATH": os.environ["PATH"], **places, **settings, **_OFFLINE}
    theirs = partial(run, bench.rival, env=environment)

    def question():
        """Three words of one page, so that a search for all of them has a hit too."""
        return " ".join(keywords(pages.pop()[1].split("\n\n")[1])[:3])

    def their_search(words):
        return json.loads(theirs("tool", "search-notes", words))["results"]

    theirs("project", "list")  # Makes its settings and its database, which is not timed.
    times = bench.watch.time(run, GITMEM, "init", base), bench.watch.time(theirs, "reindex", "-s")
    yield Line(f"First index {at}", times[0], _NAME, times[1])
    times = bench.race(3, question, searching(base), finding(their_search), warm_up=1)
    yield Line(f"Command-line search {at}", times[0], _NAME, times[1])
    with (
        _mcp([GITMEM, "-C", base, "mcp"], None) as ours,
        _mcp([bench.rival, "mcp"], environment) as other,
    ):
        times = bench.race(
            30,
            question,
            finding(lambda words: "page-" in ours("kb_search", query=words)),
            finding(lambda words: "page-" in other("search_notes", query=words)),
        )
        yield Line(f"MCP search, warm, {at}", times[0], _NAME, times[1])
        times = bench.race(
            30,
            partial(new_page, bench),
            lambda page: ours("kb_memoize", pages=[{"slug": page[0], "content": page[1]}]),
            lambda page: other("write_note", title=page[0], content=page[1], directory="bench"),
        )
        yield Line(f"MCP write, warm, {at}", times[0], _NAME, times[1])


@contextmanager
def _mcp(command, environment):
    """Calls a server's tools over stdio. A bare client, so that the time is the server's."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=os.urandom(4).hex(), method=method, params=params)
            return next(r for r in map(json.loads, server.stdout) if "method" not in r)["result"]

        def call(tool, **arguments):
            result = ask("tools/call", name=tool, arguments=arguments)
            assert not result.get("isError"), result
            return result["content"][0]["text"]

        try:
            ask("initialize", **_HELLO)
            send(method="notifications/initialized")
            yield call
        finally:
            server.terminate()
