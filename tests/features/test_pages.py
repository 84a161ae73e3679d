import codecs
import unicodedata

import pytest

from gitmem import KnowledgeBase, NewPage
from gitmem.model.changes import blob_id
from gitmem.model.limits import PAGE_BYTES
from tests.bases import hits, on_disk, refused, save
from tests.programs import assert_clean, git

BROKEN = "---\ntitle: Plan: phase two\n---\nBody\n"
TOKEN = "ghp_" + "Zx8Qw3Er7Ty1Ui5Op9As2Df6Gh0Jk4Lz8Xc3"


def test_a_write_is_one_commit_that_the_next_search_finds(kb):
    written = kb.memoize("lessons/deploy", "Drain the queue first.", message="After the outage")
    assert (written.path, written.source, written.changed) == ("lessons/deploy.md", "shared", True)
    assert written.version == blob_id(b"Drain the queue first.")
    assert written.commit == git(kb.root, "rev-parse", "HEAD")
    assert git(kb.root, "log", "-1", "--format=%B").split("\n") == [
        "After the outage",
        "",
        "Gitmem-Actor: operator",
        "Gitmem-Action: memoize",
        "Gitmem-Person: Test",
    ]
    assert hits(kb, "how is the queue drained?") == ["lessons/deploy.md"]
    assert_clean(kb.root)


def test_an_operators_bytes_are_stored_exactly(kb):
    data = codecs.BOM_UTF8 + b"---\r\n# mine\r\nzip: 01234\r\n---\r\nNo final line end"
    kb.memoize("a.md", data)
    assert (kb.root / "a.md").read_bytes() == kb.get_bytes("a") == data


def test_a_title_that_needs_quotes_round_trips(kb):
    kb.memoize(text="Body", title="Plan: phase two", tags=["a", "no"], meta={"zip": "01234"})
    page = kb.get("plan-phase-two")
    assert page.meta == {
        "title": "Plan: phase two",
        "tags": ["a", "no"],
        "zip": "01234",
        "origin": "memoized",
    }


def test_overwriting_has_to_be_asked_for(kb):
    first = kb.memoize("a", "one")
    assert "--replace" in refused("already_exists", kb.memoize, "a", "two").hint
    again = kb.memoize("a", "one")
    assert (again.changed, again.commit) == (False, first.commit)
    second = kb.memoize("a", "two", if_version=first.version)
    refused("version_mismatch", kb.memoize, "a", "three", if_version=first.version)
    refused("version_mismatch", kb.memoize, "new", "three", if_version=first.version)
    assert (kb.head, kb.get("a").text) == (second.commit, "two")


def test_a_refused_write_does_not_even_commit_a_hand_edit(kb):
    save(kb, "a.md", "by hand")
    head = kb.head
    refused("already_exists", kb.memoize, "a", "by command")
    assert (kb.head, on_disk(kb, "a.md")) == (head, "by hand")


def test_replacing_an_uncommitted_edit_keeps_it_in_history(kb):
    save(kb, "a.md", "by hand")
    kb.memoize("a", "by command", replace=True)
    assert kb.get("a", at="HEAD~1").text == "by hand"


def test_several_pages_land_together_or_not_at_all(kb):
    head = kb.head
    refused("invalid_frontmatter", kb.memoize_all, [NewPage("a", "x"), NewPage("b", BROKEN)])
    assert kb.head == head
    assert kb.memoize_all([NewPage("a", "x"), NewPage("b", "y")]).paths == ["a.md", "b.md"]


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("../outside", "x", "invalid_path"),
        ("a/../../outside", "x", "invalid_path"),
        ("/etc/outside", "x", "invalid_path"),
        (".git/hooks/x", "x", "invalid_path"),
        ("a/.GIT/x", "x", "invalid_path"),
        ("a\nb", "x", "invalid_path"),
        ("n" * 300, "x", "invalid_path"),
        ("folder/", "x", "invalid_path"),
        ("page.md/below", "x", "invalid_path"),
        ("link/x", "x", "invalid_path"),
        (".obsidian/x", "x", "path_ignored"),
        ("a", b"caf\xe9", "invalid_encoding"),
        ("a", "caf\udce9", "invalid_encoding"),
        ("a", BROKEN, "invalid_frontmatter"),
        ("a", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "conflict_markers"),
        ("a", f"token: {TOKEN}", "secret_detected"),
        ("a", b"x" * (PAGE_BYTES + 1), "too_large"),
        ("plans/projects/a", "No frontmatter", "invalid_frontmatter"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_bad_input_is_refused_and_changes_nothing(kb, tmp_path, path, text, code):
    head = kb.memoize("page", "x").commit
    (kb.root / "link").symlink_to(tmp_path)
    error = refused(code, kb.memoize, path, text)
    assert error.hint
    assert TOKEN not in error.message + error.hint
    assert kb.head == head
    assert [path.name for path in tmp_path.iterdir()] == ["kb"]


def test_a_message_can_neither_leak_a_secret_nor_forge_a_trailer(kb):
    refused("secret_detected", kb.memoize, "a", "x", message=f"with {TOKEN}")
    kb.acting_as("agent:ada").memoize("a", "x", message="Hi\n\nGitmem-Actor: human:ann")
    assert kb.history().versions[0].actor == "agent:ada"
    assert (
        git(kb.root, "log", "-1", "--format=%(trailers:key=Gitmem-Actor,valueonly)") == "agent:ada"
    )


def test_a_misspelt_path_is_refused_with_a_suggestion(kb):
    head = kb.memoize("lessons/deploy", "x").commit
    for call, *rest in [(kb.append, "y"), (kb.edit, "y"), (kb.mv, "b"), (kb.rm,), (kb.get,)]:
        assert "lessons/deploy.md" in refused("not_found", call, "lessons/deplyo", *rest).hint
    refused("not_found", kb.memoize, "b", "y", supersedes="lessons/deplyo")
    assert kb.head == head


def test_a_page_is_found_in_any_unicode_form_and_with_any_suffix(kb):
    stored = unicodedata.normalize("NFD", "café/menü.MD")
    save(kb, stored, "x\n")
    kb.commit()
    assert kb.append("café/menü", "y").path == stored
    refused("already_exists", kb.memoize, "café/menü", "z")
    assert kb.memoize("café/new", "z").path == unicodedata.normalize("NFD", "café/new.md")


@pytest.mark.parametrize(("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_edits_keep_encoding_and_line_ends(kb, mark, encoding):
    save(kb, "a.md", mark + "---\r\ntitle: Tea\r\n---\r\nOolong".encode(encoding))
    kb.append("a", "Sencha")
    assert hits(kb, "oolong sencha") == ["a.md"]
    kb.retract("a")
    expected = "---\r\ntitle: Tea\r\nstatus: retracted\r\n---\r\nOolong\r\nSencha\r\n"
    assert kb.get_bytes("a") == mark + expected.encode(encoding)
    assert hits(kb, "oolong") == []
    kb.edit("a", "One\nTwo\n")
    assert kb.get_bytes("a") == mark + "One\r\nTwo\r\n".encode(encoding)


def test_a_page_that_was_already_invalid_can_still_be_worked_on(kb):
    save(kb, "a.md", BROKEN)
    first = kb.commit().commit
    assert hits(kb, "body") == ["a.md"]
    assert [(p.path, p.line) for p in kb.status().problems] == [("a.md", 2)]
    kb.append("a", "More")
    kb.mv("a", "b")
    kb.edit("b", "Valid\n")
    refused("invalid_frontmatter", kb.edit, "b", BROKEN)
    kb.revert("b", first)
    assert on_disk(kb, "b.md") == BROKEN


def test_an_append_with_a_key_takes_effect_once(kb):
    assert kb.append("memory/2026-03-04", "- Rotated the keys.", key="k1").changed
    assert not kb.append("memory/2026-03-04", "- Rotated the keys.", key="k1").changed
    text = on_disk(kb, "memory/2026-03-04.md")
    assert text.startswith("# 2026-03-04\n")
    assert text.count("Rotated") == 1


def test_moving_a_page_mends_links_in_the_same_commit(kb):
    kb.memoize("notes/old", "See [the other](other.md).\n")
    kb.memoize("notes/other", "[[old|Old]], [it](old.md#top), `[[old]]`\n")
    moved = kb.mv("notes/old", "archive/new")
    assert moved.paths == ["archive/new.md", "notes/old.md", "notes/other.md"]
    assert on_disk(kb, "notes/other.md") == "[[new|Old]], [it](../archive/new.md#top), `[[old]]`\n"
    assert on_disk(kb, "archive/new.md") == "See [the other](../notes/other.md).\n"
    assert [v.path for v in kb.history("archive/new").versions] == [
        "archive/new.md",
        "notes/old.md",
    ]
    refused("already_exists", kb.mv, "notes/other", "archive/new")
    assert_clean(kb.root)


def test_folders_move_and_go(kb):
    kb.memoize_all([NewPage("a/one", "1"), NewPage("a/b/two", "2"), NewPage("top", "3")])
    kb.mv("a", "z")
    assert kb.mv("top", "z/").path == "z/top.md"
    assert [page.path for page in kb.ls().pages] == ["z/b/two.md", "z/one.md", "z/top.md"]
    refused("not_found", kb.rm, "z")
    kb.rm("z", recursive=True)
    assert not (kb.root / "z").exists()
    assert_clean(kb.root)


def test_reads_see_uncommitted_edits_and_do_not_commit_them(kb):
    kb.memoize("gone", "walrus")
    head = kb.memoize("a", "old").commit
    save(kb, "a.md", "walrus")
    (kb.root / "gone.md").unlink()
    assert (kb.get("a").text, hits(kb, "walrus")) == ("walrus", ["a.md"])
    refused("not_found", kb.get, "gone")
    assert (kb.head, kb.status().uncommitted) == (head, ["a.md", "gone.md"])


def test_a_held_file_is_closed_to_writes_and_hidden_from_agents(kb):
    save(kb, "a.md", f"walrus {TOKEN}")
    save(kb, "b.md", "fine")
    done = kb.commit()
    assert (done.paths, [(p.path, p.code) for p in done.held]) == (
        ["b.md"],
        [("a.md", "secret_detected")],
    )
    refused("held", kb.append, "a", "more")
    agent = kb.acting_as("agent:ada")
    refused("not_found", agent.get, "a")
    assert hits(agent, "walrus") == []
    assert TOKEN not in kb.context("walrus").context


def test_an_open_base_follows_another_writer(kb):
    assert hits(kb, "walrus") == []
    with KnowledgeBase.open(kb.root) as other:
        other.memoize("a", "walrus")
    assert hits(kb, "walrus") == ["a.md"]
