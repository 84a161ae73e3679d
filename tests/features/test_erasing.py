"""`erase` on one machine: what it finds, what it leaves, and who may."""

import io
import json
import unicodedata
import zipfile

import pytest

from gitmem import KnowledgeBase
from gitmem.errors import Code
from gitmem.model.erased_text import Erased, Redactor, explaining, is_reduction
from tests.bases import hits, on_disk, refused, save
from tests.erased import traces
from tests.programs import git
from tests.replicas import assert_at_rest, committed, saved
from tests.serving import failure, ok, served


def kinds(erased):
    return {(found.kind, found.path) for found in erased.occurrences}


def test_a_dry_run_shows_each_kind_of_place_and_changes_nothing(kb):
    kb.memoize("zorblax.md", "Nothing.\n", message="About ZORBLAX")
    kb.memoize("a.md", "The zorblaxian way.\n")
    kb.edit("a.md", "Gone now.\n")
    head = kb.head
    shown = kb.erase(text="Zorblax", dry_run=True)
    assert kinds(shown) == {("name", "zorblax.md"), ("message", ""), ("text", "a.md")}
    assert shown.spellings == ["zorblaxian"]
    refused(Code.NEEDS_CONFIRMATION, kb.erase, text="Zorblax")
    assert (kb.head, shown.changed) == (head, False)


def test_all_else_keeps_its_authors_dates_and_order(kb):
    first = kb.memoize("before.md", "Before.\n").commit
    kb.acting_as("human:ann").memoize("public/a.md", "Ann on Zorblax.\n")
    kb.memoize("gone.md", "A numbat.\n")
    kb.memoize("after.md", "After.\n")
    log = ("log", "--format=%an %ae %ad %cn %cd %(trailers)", "--date=raw")
    before = git(kb.root, *log)
    erased = kb.erase(["gone"], text="zorblax", message="Zorblax asked for it", yes=True)
    assert git(kb.root, *log, "HEAD~") == before
    git(kb.root, "merge-base", "--is-ancestor", first, "HEAD")
    record = git(kb.root, "log", "-1", "--format=%B")
    assert record.startswith(f"Erase 1 file and a text: {erased.mark} asked for it")
    assert kb.history().versions[0].action == "erase"
    assert traces(kb.root, "zorblax", "numbat", "gone.md") == []
    assert_at_rest(kb)


def test_a_note_goes_with_its_entry_its_archive_and_its_items(kb):
    path = kb.note("Always feed the numbat.", title="Quuxwell", author="ada").path
    kb.note("Never wake the otter.", author="ada")
    kb.consolidate(force=True)
    assert ("quotation", "notes.md") in kinds(kb.erase(path, yes=True))
    assert traces(kb.root, "numbat", "quuxwell") == []
    assert "otter" in on_disk(kb, "notes.md") and "otter" in on_disk(kb, "knowledge/agents/ada.md")


def test_a_page_goes_under_all_its_names_and_another_that_took_one_stays(kb):
    kb.memoize("x.md", "A numbat.\n")
    kb.mv("x.md", "y.md")
    kb.memoize("x.md", "An otter.\n")
    kb.memoize("links.md", "See [[y]].\n")
    save(kb, "y.conflict-0123abcd.md", "Two numbats.\n")
    erased = kb.erase("y.md", yes=True)
    assert traces(kb.root, "numbat") == []
    assert on_disk(kb, "x.md") == "An otter.\n"
    assert erased.notices == ["links.md stays, and names or repeats an erased page."]


def test_proposals_go_also_in_base64(kb):
    agent = kb.acting_as("agent:ada")
    kb.memoize("crlf.md", "One.\r\n")
    kb.memoize("page.md", "One.\n")
    agent.append("crlf.md", "Zorblax")
    agent.append("page.md", "A numbat.")
    kept = agent.append("crlf.md", "An otter.").proposal
    assert sum("```base64" in text for text in committed(kb).values()) == 2
    kb.erase("page.md", text="zorblax", yes=True)
    assert [path for path in saved(kb) if "proposals" in path] == [f"proposals/{kept}.md"]
    assert traces(kb.root, "zorblax", "numbat") == []


def test_text_is_found_however_it_is_spelt_or_saved(kb):
    office = io.BytesIO()
    with zipfile.ZipFile(office, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", "<w>Müller</w><w> Straße</w>" * 9)
    forms = ["MÜLLER STRASSE", "müller-straße", "Müller\r\nStraße", "M%C3%BCller%20Stra%C3%9Fe"]
    forms.append(unicodedata.normalize("NFD", "Müller Straße"))
    for number, form in enumerate(forms):
        save(kb, f"{number}.md", f"At {form}.\r\n")
    for encoding in ("utf-16", "cp1252", "utf-8-sig"):
        save(kb, f"{encoding}.md", "Café at Müller Straße.".encode(encoding))
    save(kb, "letter.docx", office.getvalue())
    save(kb, "picture.png", b"\x89PNG\0\0" + "Müller Straße".encode())
    kb.memoize("Müller Straße.md", "One.\n")
    kb.memoize("müller-straße.md", "Two.\n")
    kb.mv("müller-straße.md", "müller_straße.md")
    mark = kb.erase(text="Müller Straße", yes=True).mark
    for number in range(len(forms)):
        assert (kb.root / f"{number}.md").read_bytes() == f"At {mark}.\r\n".encode()
    for encoding in ("utf-16", "cp1252", "utf-8-sig"):
        assert (kb.root / f"{encoding}.md").read_bytes() == f"Café at {mark}.".encode(encoding)
    assert sorted(file.read_text() for file in kb.root.glob("erased-*")) == ["One.\n", "Two.\n"]
    assert not (kb.root / "letter.docx").exists()
    assert traces(kb.root, "ller stra", "ller-stra", "ller_stra") == []


@pytest.mark.parametrize("has_git", [True, False])
def test_branches_tags_and_stashes_stay_without_the_text(kb, monkeypatch, has_git):
    kb.memoize("a.md", "Zorblax.\n")
    git(kb.root, "tag", "-a", "-m", "Before Zorblax left", "v1")
    git(kb.root, "branch", "draft")
    for number in range(2):
        save(kb, "a.md", f"Zorblax {number}.\n")
        git(kb.root, "stash", "push", "-m", "On zorblax")
    git(kb.root, "gc", "--quiet")
    with monkeypatch.context() as patch:
        if not has_git:
            patch.setenv("PATH", "")
        mark = kb.erase(text="zorblax", yes=True).mark
    assert traces(kb.root, "zorblax") == []
    for name, text in {"v1": "", "draft": "", "stash@{0}": " 1", "stash@{1}": " 0"}.items():
        assert git(kb.root, "show", f"{name}:a.md") == f"{mark}{text}."
    assert_at_rest(kb)


def test_another_open_handle_stores_nothing_of_it_again(kb):
    for number in range(30):
        save(kb, f"{number}.md", f"Page {number} on zorblax.\n" if number < 3 else "An otter.\n")
    kb.commit()
    with KnowledgeBase.open(kb.root) as daemon:
        assert hits(daemon, "zorblax")
        kb.erase(text="zorblax", yes=True)
        assert not hits(daemon, "zorblax")
        daemon.memoize("new.md", "A walrus.\n")
    assert traces(kb.root, "zorblax") == []


def test_a_conversation_that_waits_to_be_stored_loses_it_too(kb):
    kb.memoize("a.md", "Zorblax.\n")
    waiting = kb.root / ".git/gitmem-local/capture/1.json"
    save(kb, waiting, json.dumps({"text": "Ask Zorblax.", "files": ["zorblax.py"]}))
    mark = kb.erase(text="zorblax", yes=True).mark
    assert json.loads(waiting.read_text()) == {"text": f"Ask {mark}.", "files": [f"{mark}.py"]}


def test_a_person_erases_in_their_own_private_source_and_nowhere_else(kb):
    ann, bo = kb.acting_as("human:ann"), kb.acting_as("human:bo")
    kb.memoize("shared.md", "Zorblax.\n")
    ann.memoize("@user-ann/diary.md", "Zorblax and a numbat.\n")
    bo.memoize("@user-bo/diary.md", "Zorblax.\n")
    assert ann.recall("what of the numbat and zorblax?", conversation="one")
    refused(Code.FORBIDDEN, ann.erase, "shared.md", yes=True)
    refused(Code.FORBIDDEN, ann.erase, "@user-bo/diary.md", dry_run=True)
    refused(Code.FORBIDDEN, kb.erase, "@user-bo/diary.md", dry_run=True)
    for caller in (kb.acting_as("agent:ada", user="ann"), kb.acting_as("guest")):
        refused(Code.FORBIDDEN, caller.erase, text="zorblax", dry_run=True)
    assert kinds(kb.erase(text="zorblax", dry_run=True)) == {("text", "shared.md")}
    ann.erase("@user-ann/diary.md", text="zorblax", yes=True)
    assert traces(kb.root, "numbat") + traces(kb.root / "@user-ann", "zorblax") == []
    assert hits(bo, "zorblax") and on_disk(kb, "shared.md") == "Zorblax.\n"


@pytest.mark.parametrize(
    ("code", "paths", "text"),
    [
        (Code.INVALID_ARGUMENT, [], None),
        (Code.INVALID_ARGUMENT, [], " a. "),
        (Code.INVALID_ARGUMENT, [], "format"),
        (Code.INVALID_ARGUMENT, [], "x" * 3000),
        (Code.INVALID_ARGUMENT, ["gitmem.yaml"], None),
        (Code.INVALID_PATH, ["../a.md"], None),
        (Code.NOT_FOUND, ["a.md", "typo.md"], None),
        (Code.NOT_FOUND, [], "nowhere at all"),
    ],
)
def test_bad_input_erases_nothing(kb, code, paths, text):
    head = kb.memoize("a.md", "Text.\n").commit
    refused(code, kb.erase, paths, text=text, yes=True)
    assert kb.head == head


def test_the_command_shows_first_and_needs_a_yes(kb, cli):
    kb.memoize("a.md", "Zorblax.\n")
    asked = cli("-C", kb.root, "erase", "--text", "zorblax")
    assert asked.code == 1 and "a.md" in asked.out and "--yes" in asked.err
    done = cli("-C", kb.root, "erase", "--text", "zorblax", "--yes", "--json")
    assert on_disk(kb, "a.md") == done.json["mark"] + ".\n"


def test_over_http_only_an_operator_erases_shared_pages(kb):
    kb.memoize("a.md", "Zorblax.\n")
    body = {"paths": ["a.md"], "yes": True}
    with served(kb) as server:
        failure(server.client("member", "ann").post("/api/erase", json=body), 403, "forbidden")
        assert ok(server.http.post("/api/erase", json=body))["changed"]
    assert traces(kb.root, "zorblax") == []


@pytest.mark.parametrize(
    ("old", "texts"),
    [
        ("Acme Corp Acme Corp", ["Acme Corp"]),
        ("Ann Smith, and ann.", ["Ann", "Smith"]),
        ("erase it", ["erase"]),
        ("Acme Corp and Acme", ["Acme Corp", "Acme"]),
        ("x 東京 y", ["東京"]),
    ],
)
def test_what_a_mark_stands_for_is_learnt_from_the_old_text(old, texts):
    redactor = Redactor(Erased(text, f"erased-00000{n}") for n, text in enumerate(texts))
    new = redactor.redact(old)
    assert is_reduction(old, new) and not is_reduction(old, new + "!")
    assert explaining(Redactor(), old, new).texts == redactor.texts
