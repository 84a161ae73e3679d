"""Files as people save them give the clean file's result, or a message that names the cause."""

import pytest

from gitmem import Code, KnowledgeBase
from gitmem.cli import output
from gitmem.model.limits import PAGE_BYTES, QUERY_BYTES
from tests.bases import refused, save

FILES = {
    "policies/agent-lessons.md": "## Lessons\n\n- [2026-05-07] Use euros. <!-- ev=2 -->\n",
    "plans/roadmap.md": "## Trip\n\n**Preparation Timeline:**\n- 2020-05-13 [notify]: book\n",
    "pinned.md": "### Freeze\n\nNothing.\n",
    "facts/infra/db.md": "# db\n\n- **port**: 5432\n",
    "journal/agent.md": "## Weekly 2026-W01\n\na\n\n## Weekly 2026-W01\n\nb\n",
}
FORMS = {
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("form", FORMS)
def test_memory_files_are_read_in_any_form(kb, form):
    for path, text in FILES.items():
        save(kb, path, FORMS[form](text))
    assert [(one.text, one.evidence) for one in kb.lessons.ls().lessons] == [("Use euros.", 2)]
    assert [(row.text, row.goal) for row in kb.today().due] == [("book", "Trip")]
    assert [(item.title, item.text) for item in kb.pinned.ls().pinned] == [("Freeze", "Nothing.")]
    assert [(fact.predicate, fact.value) for fact in kb.fact.ls().facts] == [("port", "5432")]
    assert len(kb.journal.rollup().dropped) == 1


@pytest.mark.parametrize("path", ["pinned.MD", "policies/agents/ada/lessons.markdown"])
def test_a_memory_file_under_another_suffix_is_reported(kb, path):
    save(kb, path, "Text.\n")
    save(kb, "plain.MD", "Text.\n")
    for problems in (kb.check().problems, kb.status().problems):
        assert [problem.path for problem in problems] == [path]
        assert problems[0].message.endswith(f"rename it to {path.rpartition('.')[0]}.md")


def test_a_no_break_space_in_the_settings_is_named(tmp_path):
    (tmp_path / "gitmem.yaml").write_bytes(
        "format:\xa01\n# Ours.\ninbox:\n  threshold: 2\n".encode()
    )
    error = refused(Code.INVALID_SETTING, KnowledgeBase.init, tmp_path)
    assert "gitmem.yaml:1: a no-break space" in error.message


def test_each_refusal_past_a_limit_names_the_limit(kb):
    with (kb.root / "huge.md").open("wb") as file:
        file.truncate(PAGE_BYTES + 1)
    deep = "---\na: " + "[" * 100_000 + "]" * 100_000 + "\n---\n"
    wide = "---\n" + "key: value\n" * 500_000 + "---\n"
    assert "10 MiB" in refused(Code.TOO_LARGE, kb.get, "huge").message
    assert "10 MiB" in refused(Code.TOO_LARGE, kb.append, "huge", "More.").message
    assert "32 levels" in refused(Code.TOO_LARGE, kb.memoize, "a", deep).message
    assert "256 KiB" in refused(Code.TOO_LARGE, kb.memoize, "a", wide, tags=["x"]).message
    assert "64 KiB" in refused(Code.TOO_LARGE, kb.fact.search, "a" * (QUERY_BYTES + 1)).message
    refused(Code.NOT_FOUND, kb.acting_as("agent:ada").get, "huge")


def test_a_day_finds_a_page_however_its_date_is_written(kb):
    forms = ("2026-03-04", "2026-03-04T10:00Z", "2026/03/04", "4 March 2026", "2026-03-05")
    for number, form in enumerate(forms):
        save(kb, f"{number}.md", f"---\ndate: {form}\n---\n")
    found = kb.ls(where="date=2026-03-04").pages
    assert [page.path for page in found] == ["0.md", "1.md", "2.md", "3.md"]


def test_a_note_with_a_nul_byte_is_told_so(kb):
    save(kb, "notes/inbox/ada-a.md", "Some text.\0\n")
    assert "NUL byte" in kb.inbox.ls().problems[0].message


def test_a_folder_is_printed_by_its_name_under_an_ascii_locale(capsys):
    held_as = "café".encode().decode("ascii", "surrogateescape")
    output.say(held_as)
    output.print_json({"path": held_as})
    assert capsys.readouterr().out == 'café\n{"path": "café"}\n'
