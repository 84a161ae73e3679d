"""Arguments in the forms that a Python program has at hand."""

from datetime import date, timedelta
from pathlib import Path

import pytest

from gitmem import Code, KnowledgeBase
from tests.bases import hits, refused


def test_a_path_object_does_wherever_text_does(kb, tmp_path):
    assert kb.memoize(Path("ops/a"), "Port 80.\n\n## Log\n").path == "ops/a.md"
    kb.append(Path("ops/a"), "- one")
    kb.section.append(Path("ops/a"), "log", "- two")
    kb.memoize(kb.root / "ops/b.md", "Port 81.", supersedes=Path("ops/a"))
    assert kb.get(kb.root / "ops/a.md").superseded_by == "ops/b.md"
    assert kb.mv(Path("ops/b"), Path("ops/c")).path == "ops/c.md"
    assert kb.graph(Path("ops/c")).links == ["ops/a.md"]
    assert kb.history(Path("ops/c")).chain == ["ops/c.md", "ops/a.md"]
    assert "+Port 81." in kb.diff(Path("ops/c"), "1 day ago").diff
    assert kb.rm(Path("ops/c")).changed
    assert kb.restore(Path("ops/c")).changed
    assert kb.ls(Path("ops")).total == kb.check(kb.root / "ops").files == 2
    assert kb.inbox.pin(Path(kb.note("A finding.").path)).changed
    assert kb.source.add("runs", path=Path("ops")).folder == "ops"
    refused(Code.NOT_FOUND, kb.get, Path("ops/nothing"))
    refused(Code.INVALID_PATH, kb.memoize, tmp_path / "outside.md", "No.")
    refused(Code.INVALID_PATH, kb.get, str(kb.root / "ops/a.md"))


def test_a_date_or_a_time_does_wherever_words_do(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as kb:
        kb.memoize("port", "Port eighty.")
        then = clock() + timedelta(minutes=1)
        clock.advance(days=2)
        kb.edit("port", "Port ninety.")
        assert kb.get("port", at=then).text == "Port eighty."
        assert hits(kb, "eighty", at=date(2026, 6, 2)) == ["port.md"]
        assert "-Port eighty." in kb.diff("port", then).diff
        assert kb.revert("port", then).changed
        assert kb.today(date(2026, 7, 1)).date == "2026-07-01"
        refused(Code.INVALID_ARGUMENT, kb.ls, at="\ud800")


def test_none_is_the_default_and_one_name_is_a_list_of_one(kb):
    kb.memoize("a", "Kilns.", tags=None, meta={"team": "red", 7: "seven"})
    kb.note("Ovens.", tags=None)
    assert kb.get("a").meta["7"] == "seven"
    assert hits(kb, "kilns", status=None, where={"team": ("red",)}) == ["a.md"]
    assert kb.ls(status=None).total == 2
    assert kb.source.add("runs", tags="ops").tags == ["ops"]


@pytest.mark.parametrize(("value", "text"), [(16, "16"), (0, "0"), (False, "false"), (None, "")])
def test_a_fact_takes_any_plain_value(kb, value, text):
    kb.fact.set("infra", "db", "version", value)
    assert [fact.value for fact in kb.fact.ls().facts] == [text]


def test_a_fact_may_be_negative_on_the_command_line(kb, cli):
    assert cli("-C", kb.root, "fact", "set", "lab", "fridge", "celsius", "-5").code == 0
    assert kb.fact.ls().facts[0].value == "-5"


@pytest.mark.parametrize("claim", [5, [{}], True])
def test_supersedes_that_is_no_path_names_no_page(kb, claim):
    refused(Code.NOT_FOUND, kb.memoize, "a", "Text.", meta={"supersedes": claim})


def test_edit_with_no_terminal_and_no_editor_does_not_wait(kb, cli, monkeypatch):
    for name in ("EDITOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    kb.memoize("a", "Text.")
    done = cli("-C", kb.root, "edit", "a", "--json")
    assert (done.code, done.json["error"]["code"]) == (1, "invalid_argument")
