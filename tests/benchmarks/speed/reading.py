"""The rows on indexing and searching."""

import importlib.util
import json
import sys
from contextlib import closing

from gitmem import KnowledgeBase
from tests.benchmarks.speed.bench import GITMEM, run
from tests.benchmarks.speed.engines import Fts5, Tantivy, Whoosh
from tests.benchmarks.speed.figures import Line

_ENGINES = [Fts5, Whoosh] + [Tantivy] * bool(importlib.util.find_spec("tantivy"))
_IMPORTS = "import dulwich.repo, whoosh.index, numpy, yaml, click"
_IMPORTING = "importing the libraries"


def reindex(bench):
    ours = bench.watch.time(run, GITMEM, "-C", bench.vault(), "reindex")
    for engine in _ENGINES:
        most = 0.35 if engine is Whoosh else None
        yield Line("`reindex`, whole process", ours, engine.name, _built(bench, engine)[1], most)


def search(bench):
    """Each peer has a race, and so questions, of its own."""
    with KnowledgeBase.open(bench.vault()) as kb:
        for engine in _ENGINES:
            rounds, most = 40 if engine is Whoosh else 300, 0.5 if engine is Fts5 else None
            with closing(engine(_built(bench, engine)[0], bench.pages)) as peer:
                sides = map(finding, (searcher(kb), peer.search))
                ours, theirs = bench.race(rounds, bench.prose.question, *sides, warm_up=5)
            yield Line("Top 10 with snippets, warm", ours, engine.name, theirs, most)


def cold(bench):
    ours, theirs = bench.race(20, bench.prose.question, searching(bench.vault()), _import)
    yield Line("`gitmem search`, whole process, no daemon", ours, _IMPORTING, theirs, 2.5)


def hook(bench):
    base = bench.vault()

    def ask(prompt):
        text = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
        assert "Relevant Memory" in run(GITMEM, "-C", base, "hook", "UserPromptSubmit", text=text)

    with bench.daemon(base):
        ours, theirs = bench.race(20, bench.prose.question, ask, _import)
    yield Line("`gitmem hook`, whole process, with a daemon", ours, _IMPORTING, theirs, 1)


def searcher(kb):
    return lambda question: kb.search(question).hits


def searching(base):
    """A search by a new process."""
    command = [GITMEM, "-C", base, "search", "--json"]
    return finding(lambda question: json.loads(run(*command, question))["hits"])


def finding(search):
    """A search that finds nothing is quick, and must not count."""

    def checked(question):
        assert search(question), question

    return checked


def _built(bench, engine):
    def make(folder):
        return bench.watch.time(engine.build, folder, bench.pages)

    return bench.once(engine.__name__, make)


def _import(_):
    run(sys.executable, "-c", _IMPORTS)
