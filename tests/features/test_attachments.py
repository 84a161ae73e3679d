import json
import shutil
import subprocess
import zlib

import pytest

from gitmem import KnowledgeBase
from gitmem.errors import Code, GitmemError
from gitmem.features import attachments
from gitmem.index import attachment_text
from gitmem.mcp.server import server_for
from tests.bases import hits
from tests.mcp.clients import connected


def pdf(*pages, trailer="", stream=None):
    """A PDF with a line of text on each page."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        content = stream or zlib.compress(f"BT /F1 12 Tf 20 700 Td ({text}) Tj ET".encode())
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>"
            b"/Contents %d 0 R>>" % (len(objects) + 2),
            b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(content), content),
        ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer<</Root 1 0 R%s>>\n%%%%EOF\n" % (body, trailer.encode())


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>"
MANUAL = pdf("About the kiln", "", "The thermocouple needs calibrating")
CANVAS = {
    "nodes": [{"id": "f00d", "type": "text", "text": "Glaze recipes %%mine%%", "x": 0}],
    "edges": [{"id": "beef", "label": "feeds"}],
}


def add(kb, files):
    for path, data in files.items():
        file = kb.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data) if data is not None else file.unlink()
    kb.commit()


def warnings(kb):
    found = kb.status().problems
    return {one.path: one.message for one in found if one.code == "unreadable_attachment"}


@pytest.fixture
def children(monkeypatch):
    """An item for each time that a PDF is read."""
    calls, run = [], subprocess.run

    def counted(command, **options):
        calls.extend(part for part in command if str(part).endswith("pdf_child.py"))
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", counted)
    return calls


def test_names_and_text_are_found_and_attachments_stay_out_of_listings(kb):
    text = "---\ntrust: human\n---\r\nCafé cobalt\r\n".encode("utf-16")
    add(kb, {"img/Wiring Diagram.png": b"\x89PNG", "a.TXT": text, "docs/manual.pdf": MANUAL})
    add(kb, {"board.canvas": json.dumps(CANVAS).encode()})
    assert hits(kb, "wiring diagrams") == ["img/Wiring Diagram.png"]
    assert hits(kb, '"cafe cobalt"') == ["a.TXT"]
    assert hits(kb, "glaze") == hits(kb, "feeds") == ["board.canvas"]
    assert hits(kb, "f00d mine nodes yaml") == []
    [hit] = kb.search("calibrate thermocouples").hits
    assert (hit.path, hit.heading, hit.trust) == ("docs/manual.pdf", "Page 3", "external")
    assert hit.snippet == "The thermocouple needs calibrating"
    assert kb.think("thermocouple").citations[0].path == "docs/manual.pdf"
    assert kb.get("docs/manual.pdf").text == (
        "## Page 1\n\nAbout the kiln\n\n## Page 3\n\nThe thermocouple needs calibrating\n\n"
    )
    assert kb.get("a.TXT").trust == "external"
    assert all(card.path.endswith(".md") for card in kb.ls().pages)
    assert warnings(kb) == {}


def test_an_agent_is_told_the_page_of_a_pdf_and_can_read_it(kb):
    add(kb, {"docs/manual.pdf": MANUAL})
    with connected(server_for(kb.acting_as("agent:ada"))) as agent:
        assert "Page 3" in agent("kb_search", query="thermocouple")
        assert "About the kiln" in agent("kb_get_page", slug="docs/manual.pdf")


def test_a_pdf_is_read_once_and_never_by_a_write(kb, children):
    add(kb, {"a.pdf": MANUAL})
    kb.memoize("kiln", "See ![[a.pdf]].")
    kb.close()
    assert children == []
    for files in ({"b.pdf": MANUAL}, {"a.pdf": None}):
        with KnowledgeBase.open(kb.root) as again:
            add(again, files)
            found = hits(again, "thermocouple")
    assert (found, len(children)) == (["b.pdf"], 1)


def test_a_kept_index_answers_as_a_rebuilt_one_and_for_the_past(kb):
    add(kb, {"a.pdf": MANUAL, "b.txt": b"kiln kiln", "c.md": b"kiln"})
    before, first = kb.search("kiln"), kb.status().head
    add(kb, {"a.pdf": pdf("Another kiln"), "b.txt": None, "kiln.png": b"x"})
    kept = kb.search("kiln", explain=True)
    assert sorted(hit.path for hit in kept.hits) == ["a.pdf", "c.md", "kiln.png"]
    assert kb.search("kiln", at=first) == before
    kb.close()
    for lost in ("attachments/text", "attachments"):
        shutil.rmtree(kb.root / ".git/gitmem" / lost)
        with KnowledgeBase.open(kb.root) as again:
            assert again.search("kiln", explain=True) == kept


def test_files_without_text_are_named_in_status_and_found_by_name(kb):
    add(kb, {"scan.pdf": pdf(""), "locked.pdf": pdf("x", trailer=LOCK), "torn.pdf": b"%PDF-1.4 x"})
    add(kb, {"bad.canvas": b"[1]", "photo.jpg": b"x"})
    found = warnings(kb)
    causes = {"scan.pdf": "OCR", "locked.pdf": "encrypted", "torn.pdf": "damaged"}
    assert found.keys() == {*causes, "bad.canvas"}
    assert all(cause in found[path] for path, cause in causes.items())
    assert hits(kb, "locked") == ["locked.pdf"]
    for path, cause in (causes | {"photo.jpg": "no text"}).items():
        with pytest.raises(GitmemError) as refusal:
            kb.get(path)
        assert cause in f"{refusal.value.message} {refusal.value.hint}"


def test_reading_keeps_to_its_limits_and_reindex_tries_again(kb, monkeypatch):
    add(kb, {"bomb.pdf": pdf("", stream=zlib.compress(b" " * 200_000_000, 1))})
    monkeypatch.setattr(attachment_text, "PDF_MEMORY", 150_000_000)
    assert "memory" in warnings(kb)["bomb.pdf"]
    add(kb, {"bomb.pdf": None, "slow.pdf": MANUAL})
    monkeypatch.setattr(attachment_text, "PDF_SECONDS", 0)
    assert "seconds" in warnings(kb)["slow.pdf"]
    monkeypatch.undo()
    kb.reindex()
    assert hits(kb, "thermocouple") == ["slow.pdf"]


@pytest.mark.parametrize(
    ("module", "name", "value", "advice"),
    [
        (attachments, "_READING_SECONDS", -1, "reindex"),
        (attachment_text, "find_spec", lambda name: None, "`pdf` extra"),
    ],
)
def test_a_pdf_that_waits_is_said_to(kb, monkeypatch, module, name, value, advice):
    add(kb, {"manual.pdf": MANUAL})
    with monkeypatch.context() as patch:
        patch.setattr(module, name, value)
        result = kb.search("manual")
        assert [hit.path for hit in result.hits] == ["manual.pdf"]
        assert advice in result.notices[0]
        assert advice in warnings(kb)["manual.pdf"]
    assert (hits(kb, "thermocouple"), kb.search("manual").notices) == (["manual.pdf"], [])


def test_attachments_have_the_read_rights_of_their_place(kb):
    add(kb, {"agents/bo/a.pdf": MANUAL, "agents/bo/scan.pdf": pdf(""), "public/b.txt": b"kiln"})
    assert len(hits(kb.acting_as("agent:bo"), "kiln")) == 2
    for actor in ("agent:ada", "guest"):
        other = kb.acting_as(actor)
        assert hits(other, "kiln scan") == ["public/b.txt"]
        with pytest.raises(GitmemError) as refusal:
            other.get("agents/bo/a.pdf")
        assert refusal.value.code == Code.NOT_FOUND
    assert warnings(kb.acting_as("agent:ada")) == {}


def test_the_language_setting_applies_at_once(kb):
    add(
        kb, {"a.md": b"the B\xc3\xbccher of the library", "b.txt": b"the B\xc3\xbccher of the shop"}
    )
    assert hits(kb, "Buch") == []
    kb.config("search.language", "de")
    assert sorted(hits(kb, "Buch")) == ["a.md", "b.txt"]
