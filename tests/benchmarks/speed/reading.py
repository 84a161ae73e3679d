"""The rows on indexing and searching."""

import importlib.util
import itertools
import json
import sys
from contextlib import closing

from gitmem import KnowledgeBase
from gitmem.clients.launch import command_line
from tests.benchmarks.speed.bench import GITMEM, run
from tests.benchmarks.speed.engines import Fts5, Tantivy, Whoosh
from tests.benchmarks.speed.figures import Line

_ENGINES = [Fts5, Whoosh] + [Tantivy] * bool(importlib.util.find_spec("tantivy"))
_IMPORTS = "import dulwich.repo, whoosh.index, numpy, yaml, click"
_RECALLED = "memory:recall"
_IMPORTING = "importing the libraries"


def reindex(bench):
    """FTS5 takes turns with gitmem. The slower peers are timed once."""
    base, work = bench.vault(), "`reindex`, whole process"

    def rebuild(_):
        run(GITMEM, "-C", base, "reindex")

    def build(folder):
        Fts5.build(folder, bench.pages)

    ours, theirs = bench.race(3, lambda: bench.empty("fts5-again"), rebuild, build, warm_up=0)
    yield Line(work, ours, Fts5.name, theirs, 5)
    for engine in _ENGINES[1:]:
        most = 0.35 if engine is Whoosh else None
        yield Line(work, ours, engine.name, _built(bench, engine)[1], most)


def search(bench):
    """Each peer has a race, and so questions, of its own."""
    work, prose = "Top 10 with snippets, warm", bench.prose
    races = [
        (work, Fts5, prose.question, 300, 0.5),
        (work, Whoosh, prose.question, 40, None),
        (work, Tantivy, prose.question, 300, 1.2),
        (f"{work}, for eight words in a row", Tantivy, prose.words_in_a_row, 300, 2),
    ]
    with KnowledgeBase.open(bench.vault()) as kb:
        for name, engine, ask, rounds, most in races:
            if engine in _ENGINES:
                with closing(engine(_built(bench, engine)[0], bench.pages)) as peer:
                    sides = map(finding, (searcher(kb), peer.search))
                    ours, theirs = bench.race(rounds, ask, *sides, warm_up=5)
                yield Line(name, ours, engine.name, theirs, most)


def phrase(bench):
    """Few pages or none have such a phrase, while nearly all have its words."""
    with KnowledgeBase.open(bench.vault()) as kb:
        ordinary = finding(searcher(kb))
        for length in (2, 4):
            ours, theirs = bench.race(
                60,
                lambda length=length: (bench.prose.common_words(length), bench.prose.question()),
                lambda given: kb.search(f'"{given[0]}"'),
                lambda given: ordinary(given[1]),
                warm_up=5,
            )
            yield Line(f"A phrase of {length} common words, warm", ours, "a question", theirs, 10)


def cold(bench):
    ours, theirs = bench.race(20, bench.prose.question, searching(bench.vault()), _import)
    yield Line("`gitmem search`, whole process, no daemon", ours, _IMPORTING, theirs, 2.5)


def hook(bench):
    """A prompt by the `gitmem` command; then a prompt and a tool call as `setup` installs them."""
    base = bench.vault()
    installed = command_line(base, ["hook", "--client", "claude-code", "--capture"])

    def ask(prompt):
        text = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
        return _RECALLED in run(GITMEM, "-C", base, "hook", "UserPromptSubmit", text=text)

    def converse(prompt):
        text = json.dumps({"session_id": prompt, "prompt": prompt, "cwd": str(base)})
        return _RECALLED in run(*installed, "UserPromptSubmit", text=text)

    def use_tool(prompt):
        call = {"session_id": prompt, "tool_name": "Read", "tool_input": {"file_path": "main.py"}}
        return run(*installed, "PostToolUse", text=json.dumps(call)) == ""

    works = {
        "`gitmem hook`, whole process, with a daemon": ask,
        "The installed hook, on a conversation's first prompt": converse,
        "The installed hook, after a tool call": use_tool,
    }
    yield from _beside_imports(bench, works, 0.18)


def commands(bench):
    base, paths = bench.vault(), itertools.cycle(sorted(bench.pages)[::97])

    def recall(prompt):
        return _RECALLED in run(GITMEM, "-C", base, "recall", prompt)

    def get(_):
        return run(GITMEM, "-C", base, "get", next(paths))

    def remember(question):
        finding = f"{bench.prose.name()} {bench.prose.name()}: {question.rstrip('?')}."
        return run(GITMEM, "-C", base, "remember", finding).startswith("Remembered")

    sides = {"search": searching(base), "recall": recall, "get": get, "remember": remember}
    works = {f"`gitmem {name}`, whole process, with a daemon": work for name, work in sides.items()}
    yield from _beside_imports(bench, works, 0.4)


def _beside_imports(bench, works, most):
    """Each has a race, and so questions, of its own. Recall has nothing for some, but not most."""
    with bench.daemon(bench.vault()):
        for name, work in works.items():
            results = []
            ours, theirs = bench.race(20, bench.prose.question, _kept(work, results), _import)
            assert sum(map(bool, results)) * 2 >= len(results), name
            yield Line(name, ours, _IMPORTING, theirs, most)


def _kept(work, results):
    return lambda question: results.append(work(question))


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
        return True

    return checked


def _built(bench, engine):
    def make(folder):
        return bench.watch.time(engine.build, folder, bench.pages)

    return bench.once(engine.__name__, make)


def _import(_):
    run(sys.executable, "-c", _IMPORTS)
