import pytest

from tests.bases import save
from tests.index.indexed import page


@pytest.fixture
def run(kb, cli):
    save(kb, "old.md", "# Old\n\nDeploy on port 80.\n")
    save(kb, "ops/new.md", page("Deploy on port 81 to staging \x1b[2J. [[gone]]", supersedes="old"))
    kb.commit()
    return lambda *args: cli("-C", kb.root, *args)


def test_each_command_prints_the_fields_that_programs_rely_on(run):
    hit = {"path", "source", "title", "score", "snippet", "status", "trust", "version"}
    assert run("search", "deploy", "--json").json["hits"][0].keys() >= hit
    assert run("ls", "--json").json["pages"][0].keys() >= {"path", "title", "status"}
    thought = run("think", "which", "port?", "--json").json
    assert thought.keys() >= {"answer", "citations", "search_fallback", "searched"}
    assert run("context", "deploy", "--json").json["paths"] == ["ops/new.md"]
    assert run("context", "--runs", "5", "--json").json["runs"][0]["mode"] == "retrieval"
    assert run("graph", "old", "--json").json["backlinks"] == ["ops/new.md"]
    assert run("reindex", "--json").json["pages"] == 2


def test_people_see_snippets_successors_and_reasons(run):
    out = run("search", "port", "--status", "any", "--explain").out
    assert "old.md  Old  [superseded by ops/new.md]\n  Deploy on port 80.\n  score " in out
    assert "body ×1" in out
    assert "\x1b" not in out + run("think", "port").out
    assert "gone" in run("graph", "ops/new").out
    assert run("ls", "-1").out.split()[:3] == ["ops/", "1", "page"]


def test_finding_nothing_is_a_success_that_says_what_was_searched(run):
    done = run("search", "zeppelin")
    assert (done.code, done.out) == (0, "Nothing found; searched 1 page in shared for zeppelin.\n")


@pytest.mark.parametrize(
    ("words", "count"),
    [
        (["deploy", "-staging"], 0),
        (["-staging deploy"], 0),
        (["deploy", "-hello", "-nothing", "-n1"], 1),
        (["--force deploy"], 1),
        (["---"], 0),
        ([""], 0),
    ],
)
def test_words_that_start_with_a_dash_are_not_options(run, words, count):
    assert len(run("search", *words, "--json").json["hits"]) == count


def test_a_commands_dash_n_is_searched_for_and_a_number_is_the_limit(kb, run):
    save(kb, "k.md", "kubectl get pods -n billing\n")
    assert "k.md" in run("search", "kubectl", "get", "pods", "-n", "billing", "-n", "1").out


def test_an_index_of_an_older_format_is_rebuilt_with_progress(kb, run, monkeypatch):
    kb.reindex()
    monkeypatch.setattr("gitmem.index.folder.FORMAT", "next")
    monkeypatch.setattr("gitmem.cli.progress._SHOW_AFTER_SECONDS", -1)
    done = run("search", "deploy")
    assert "ops/new.md" in done.out
    assert "Indexing: 2 of 2" in done.err
