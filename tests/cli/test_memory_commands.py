import shlex

import pytest

SESSION = [
    ("inbox", "The inbox is empty"),
    ("note --title 'Cold cache' --text 'Warm it.' --tag ops", "Wrote notes/inbox/operator-"),
    ("--as agent:ada note --text 'Hot path.'", "Wrote notes/inbox/ada-"),
    ("note --text Third.", "Wrote"),
    ("inbox pin cold-cache", "Pinned"),
    ("inbox ls", "2 notes to file"),
    ("inbox unpin cold-cache", "Unpinned"),
    ("inbox persist third", "notes.md"),
    ("inbox promote hot-path conventions", "knowledge/conventions/"),
    ("consolidate", "1 of 5 notes"),
    ("consolidate --force", "Consolidated 1 note"),
    ("sweep --dry-run", "Nothing to sweep"),
    ("pinned add --title Freeze --text 'No deploys.'", "Wrote pinned.md"),
    ("pinned update Freeze --title Thaw --level warning", "Wrote pinned.md"),
    ("pinned ls", "Thaw warning"),
    ("pinned rm --title Thaw", "Removed"),
    ("journal add --text Shipped.", "Added to journal/agent.md"),
    ("journal ls", "Shipped."),
    ("journal rollup", "Nothing to roll up"),
    ("lessons signal --text 'Be brief.' --kind do-less --via replied --agent ada", "Recorded"),
    ("lessons fold", "Folded 1 signal"),
    ("lessons ls", "Be brief. (provisional)"),
    ("fact set infra db port 5432 --confidence 0.5", "Wrote facts/infra/db.md"),
    ("fact search db port", "5432"),
    ("fact rm infra db port", "Removed"),
    ("fact ls", "No facts"),
    ("episode add --outcome failed --text Broke. --changed a.py", "Recorded episodes/"),
    ("today --date 2026-06-13", "Nothing is due by 2026-06-13"),
    ("jobs --run", "nightly"),
]


@pytest.fixture
def run(kb, cli):
    return lambda line, **options: cli("-C", kb.root, *shlex.split(line), **options)


@pytest.mark.parametrize("as_json", [False, True])
def test_every_command(kb, run, as_json):
    kb.config("episodes.enabled", True)
    for line, said in SESSION:
        done = run(line + " --json" * as_json)
        assert done.code == 0, (line, done.out, done.err)
        assert isinstance(done.json, dict) if as_json else said in done.out, (line, done.out)


def test_the_fixed_json_names(kb, run):
    path = run("note --json", stdin="Café\r\n".encode("utf-16")).json["path"]
    assert kb.get(path).text.endswith("\nCafé\n")
    run("lessons signal --text Brief.")
    run("lessons fold")
    expected = {"text": "Brief.", "evidence": 1, "kind": "preference", "provisional": False}
    assert run("lessons ls --json").json["lessons"][0].items() >= expected.items()
    assert run("fact ls --json").json["facts"] == []
    assert run("today --json").json.keys() >= {"due", "projects"}


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("note --text ' '", 1),
        ("note", 1),
        ("inbox pin missing", 1),
        ("lessons signal --text x --via shouting", 1),
        ("fact set a b c d --confidence 2", 1),
        ("today --date 03/04/2026", 1),
        ("episode add --outcome failed --text x", 1),
        ("pinned rm", 2),
        ("pinned update Freeze", 2),
    ],
)
def test_bad_input_gets_an_error_with_a_next_step(kb, run, line, code):
    before, done = kb.head, run(line + " --json")
    assert (done.code, kb.head) == (code, before) and done.json["error"]["hint"]
