import codecs
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gitmem.model import frontmatter
from gitmem.model.page import parse_page
from gitmem.model.text import decode
from gitmem.model.yaml_write import set_nested


def page(front, body="Body\n"):
    return parse_page("notes/a-page.md", f"---\n{front}\n---\n{body}".encode())


def test_scalars_are_read_as_written():
    meta = page("title: 2025-01-02\ntags: [2024, no]\nzip: 01234\nversion: 1.10\nat: 12:30").meta
    assert json.loads(json.dumps(meta)) == {
        "title": "2025-01-02",
        "tags": ["2024", "no"],
        "zip": "01234",
        "version": "1.10",
        "at": "12:30",
    }


@pytest.mark.parametrize(
    "front",
    [
        "tags: [a, b]",
        "tags:\n- a\n- b",
        "tags: a, b",
        """tags: '["a","b"]'""",
        "tags: #a #b",
        'tags: "#a #b"',
        "Tags: [a, b]",
    ],
)
def test_tags_in_every_form(front):
    assert page(front).values("tags") == ["a", "b"]


@pytest.mark.parametrize(
    "written", ["2026-03-04", "2026-03-04T10:00Z", "2026/03/04", "4 March 2026", "Mar 4, 2026"]
)
def test_dates_in_every_form(written):
    parsed = page(f"date: {written}")
    assert (str(parsed.date.date()), parsed.problems) == ("2026-03-04", [])


def test_an_ambiguous_date_is_reported():
    parsed = page("title: x\ndate: 03/04/2026")
    assert parsed.date is None
    assert [(p.line, p.code) for p in parsed.problems] == [(3, "ambiguous_date")]


@pytest.mark.parametrize(
    ("front", "line", "advice"),
    [
        ("id: 1\ntitle: Plan: phase two", 3, 'title: "Plan: phase two"'),
        ("created: {{date}}", 2, "quotes"),
        ("tags:\n\t- a", 3, "tab"),
        ("title:\xa0x\nid: 1", 2, "no-break space"),
        ("id: 1\ntags: [a, b\ntitle: x", 3, "bracket"),
        ('title: "x\nid: 1', 2, "quote"),
        ("id: 1\nid: 2", 3, "twice"),
        ("id: 1\ntitle:x\nb: 1", 3, "space is missing"),
        ("- a\n- b", 2, "key: value"),
    ],
)
def test_broken_frontmatter_gives_line_and_fix(front, line, advice):
    (problem,) = page(front).problems
    assert (problem.code, problem.line) == ("invalid_frontmatter", line)
    assert advice in problem.message


def test_one_bad_line_leaves_the_other_keys_readable():
    assert page("created: {{date}}\nstatus: retracted").value("status") == "retracted"


@pytest.mark.parametrize(
    "front",
    [
        "a: " + "x" * 300_000,
        "a: " + "[" * 40 + "]" * 40,
        "a0: &a0 [x, x]\n" + "\n".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(25)),
    ],
    ids=["size", "depth", "aliases"],
)
def test_frontmatter_limits(front):
    (problem,) = page(front).problems
    assert problem.code == "too_large"
    assert "limit" in problem.message


def test_unquoted_wikilinks_stay_text():
    assert page("related: [[Other Page]]").values("related") == ["[[Other Page]]"]
    assert page("related:\n  - [[A]]\n  - [[B]]").values("related") == ["[[A]]", "[[B]]"]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\ntitle: Set\n---\n# Heading\n", "Set"),
        ("\n---\ntitle: After a blank\n---\n", "After a blank"),
        ('+++\ntitle = "Toml"\n+++\n', "Toml"),
        ("```\n# comment\n```\n# C# #\n", "C#"),
        ("Underlined\n===\n", "Underlined"),
        ("", "Name"),
    ],
)
def test_title(text, title):
    assert parse_page("x/Name.MD", text.encode()).title == title


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")],
)
def test_setting_a_key_keeps_all_else(mark, encoding):
    before = "---\r\n# why\r\nb: 'café'\r\nstatus: active  # for now\r\na: 1.10\r\n---\r\nx\ny\r\n"
    after = before.replace("active", "retracted")
    updated = frontmatter.update(mark + before.encode(encoding), {"status": "retracted"})
    assert updated == mark + after.encode(encoding)


@pytest.mark.parametrize(
    "front", ["---\n{a: b}\n---\n", "---\n  a: b\n---\n", '+++\na = "b"\n+++\n', "---\na: b\n---"]
)
def test_a_key_can_be_set_in_any_layout(front):
    updated = frontmatter.update(front.encode(), {"status": "retracted"})
    assert parse_page("a.md", updated).meta == {"a": "b", "status": "retracted"}


def test_nested_keys_keep_comments():
    text = "format: 1\nsync:  # how often\n    interval: 5\n"
    assert set_nested(text, ["sync", "timeout"], 2) == text + "    timeout: 2\n"
    assert set_nested(text, ["sync", "interval"], None) == "format: 1\n"
    assert set_nested("", ["a", "b"], True) == "a:\n  b: true\n"


@given(st.text(), st.lists(st.text(min_size=1)))
def test_any_text_round_trips_for_us_and_for_other_readers(title, items):
    text = frontmatter.set_keys("Body\n", {"title": title, "items": items})
    parsed = parse_page("a.md", text.encode())
    assert parsed.meta == yaml.safe_load(parsed.parts.data) == {"title": title, "items": items}


@given(st.binary() | st.text("ab\r\né").map(str.encode))
def test_decoding_loses_no_byte(data):
    text = decode(data)
    assert text.encode(text.content) == data


PIECES = [*"ab:-#[]{},&*!|>'\"\t\n ?%\xa0\x00", "\n", ": ", "tags", "date", "---\n", "<<", "1"]


@given(st.sampled_from(["---", "+++"]), st.lists(st.sampled_from(PIECES), max_size=40))
def test_fuzzed_frontmatter_never_crashes(fence, pieces):
    data = f"{fence}\n{''.join(pieces)}\n{fence}\nBody\n".encode()
    parsed = parse_page("a.md", data)
    assert json.dumps(parsed.meta, allow_nan=False)
    assert parsed.title
    assert all(problem.line >= 1 for problem in parsed.problems)
    if fence == "---" and not parsed.error:
        updated = parse_page("a.md", frontmatter.update(data, {"status": "retracted"}))
        assert updated.meta == parsed.meta | {"status": "retracted"}
