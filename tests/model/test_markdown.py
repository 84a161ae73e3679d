"""Pages are read as CommonMark reads them, and as people write their frontmatter."""

import json
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gitmem.features.sections import merge_frontmatter, replace_section, section_names
from gitmem.model import frontmatter
from gitmem.model.dates import try_end
from gitmem.model.links import Resolver, links_of
from gitmem.model.markdown import blocks, headings
from gitmem.model.page import parse_page
from gitmem.model.quoting import inert


def page(text):
    return parse_page("a.md", text.encode())


@pytest.mark.parametrize(
    "text",
    [
        "Code:\n\n    handlers[0](event)\n",
        "- item\n\n      handlers[0](event) [[x]]\n",
        "`a\n[b](c) [[d]]`",
        "$f[x](y)$ and $$\n[[1,2]]\n$$",
        "\\[a](b) \\[[c]]",
        "<!-- [[gone]] [a](b) <a href='c.md'> -->",
        "text <!-- [[gone]] --> text",
        "<script>\nx[[0]]\n</script>",
        "a](b) [c] (d)",
        "text\n[not]: a-definition.md",
        '<a data-href="x.md" href="https://example.org/a.md">',
    ],
)
def test_what_only_looks_like_a_link_is_none(text):
    assert links_of(page(text)) == []


@pytest.mark.parametrize(
    ("text", "target", "written"),
    [
        ("é [a](my\\_file.md#h)", "my_file.md", "my\\_file.md"),
        ("[c](R&amp;D.md 'a](b)')", "R&D.md", "R&amp;D.md"),
        ("[c](caf&#233;.md)", "café.md", "caf&#233;.md"),
        ("> [a\n> b](\n> c.md\n> (title))", "c.md", "c.md"),
        ("[a](b((c)).md)", "b((c)).md", "b((c)).md"),
        ("[[1]](cited.md)", "cited.md", "cited.md"),
        ("> [ref]:\n> <a b.md> 'title'", "a b.md", "a b.md"),
        ('See <a title="a>b" href="old.md#h">it</a>', "old.md", "old.md"),
        ("<p>\n<IMG width=3 SRC=R&amp;D%201.png>\n</p>", "R&D 1.png", "R&amp;D%201.png"),
        ("$5 at [the shop](shop.md), or US$6", "shop.md", "shop.md"),
        ("- a\n\n    [[nested]]", "nested", "nested"),
        ('---\nup: "[[A long\n  name|it]]"\n---\n', "A long name", "A long\n  name"),
        ("---\nrelated:\n- '[[It''s\n  long]]'\n---\n", "It's long", "It''s\n  long"),
        ('---\n{"é": 1, "supersedes": "a/b.md"}\n---\n', "a/b.md", "a/b.md"),
        ("---\nid: x\ndesc: ''\n---\n[[The label|a.b#h]]", "a.b", "a.b"),
    ],
)
def test_a_link_is_found_however_it_is_written(text, target, written):
    (link,) = links_of(page(text))
    assert (link.target, text[link.start : link.end]) == (target, written)


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("[[Our plan|team.plan]]", "team.plan.md"),
        ("| [[Our plan\\|team.plan]] |", "team.plan.md"),
        ("[[other|team.plan]]", "other.md"),
        ("[[Unwritten|Other]]", None),
    ],
)
def test_dendron_names_the_target_last(text, path):
    (link,) = links_of(page(text))
    assert Resolver.of(["team.plan.md", "other.md"]).resolve("a.md", link) == path


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("One\ntwo\n===\n\nThree\n---\n", [(1, "One two"), (2, "Three")]),
        ("##\tA ##\n#\xa0B\n# C#\n#D", [(2, "A"), (1, "B"), (1, "C#")]),
        ("<!--\n# a\n-->\n    # b\n> # c\n- # d\n\n%%\n# e\n%%\n", []),
        ("- a\n---\n| a |\n|---|\n", []),
        ("- ```\n  # code\n# After\n", [(1, "After")]),
    ],
)
def test_headings(text, found):
    assert [(heading.level, heading.text) for heading in headings(text)] == found


def test_replacing_a_section_keeps_an_underlined_one_after_it():
    body = "## A\n\nold\n\nNext\n----\n\nkept\n"
    assert section_names(body) == ["a", "next"]
    assert replace_section(body, "a", "new") == body.replace("old", "new")
    assert replace_section(body, "next", "new") == body.replace("kept", "new")


PIECES = ["[[", "]]", "[", "](", ")", "é", "a", " ", "\n", "\n\n", "    ", "- ", "> ", "`", "```"]
PIECES += ["$", "1", "%%", "# ", "---", "<!--", "-->", "<pre>", "<a href=", ">", "]: ", "\\", "|"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(TEXTS)
def test_any_text_is_read_and_positions_lie_within_it(text):
    spans = [(each.start, each.end) for each in (*links_of(page(text)), *blocks(text))]
    assert all(0 <= start <= end <= len(text) for start, end in spans)


@given(TEXTS)
def test_no_text_within_a_section_hides_the_next(text):
    assert section_names(f"## A\n\n{inert(text, 2)}\n\n## B\n") == ["a", "b"]


@pytest.mark.parametrize(
    "prose",
    [
        "A quotation to open with.",
        "It came in two parts: one, then: another.\nSee https://example.org at 12:30.",
        "\n*Draft*, do not share.\n\nWarning: it is long.\n",
    ],
)
def test_prose_between_two_rules_is_the_body(prose):
    text = f"---\n{prose}\n---\n\nMore.\n"
    assert (page(text).body, page(text).problems) == (text, [])
    tagged = frontmatter.set_keys(text, {"status": "retracted"})
    assert (page(tagged).body, page(tagged).value("status")) == (text, "retracted")
    assert frontmatter.set_keys(tagged, {"status": None}).endswith(text)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json_frontmatter_stays_json(indent):
    keys = {"é": "ü", "draft": False, "weight": 3, "id": "007", "params": {"toc": True, "x": None}}
    text = f"---\n{json.dumps(keys, indent=indent, ensure_ascii=False)}\n---\nBody.\n"
    for change in ({"status": "retracted"}, {"weight": [1, "a"]}, {"é": None}, {"id": None}):
        data = frontmatter.split(frontmatter.set_keys(text, change)).data
        assert json.loads(data) == {k: v for k, v in (keys | change).items() if v is not None}
    data = frontmatter.split(merge_frontmatter(text, {"params": {"n": 1}})).data
    assert json.loads(data) == keys | {"params": {"toc": True, "x": None, "n": 1}}


@pytest.mark.parametrize(
    "data", ["  a: false\n  b: 3\n  c: '4'\n", "x: &n 3\nb: *n\na: false\nc: '4'\n"]
)
def test_values_keep_their_types_where_keys_must_be_written_again(data):
    edited = frontmatter.split(frontmatter.set_keys(f"---\n{data}---\n", {"x": "y"})).data
    assert yaml.safe_load(edited) == {"a": False, "b": 3, "c": "4", "x": "y"}


@pytest.mark.parametrize(
    "written",
    [
        "1772634600000",
        "1772634600",
        "2026-03-04 2:30 PM",
        "2026-03-04 02:30:00pm",
        "March 4, 2026 at 2:30 p.m.",
        "Wednesday, March 4th 2026, 2:30:00 pm",
        "Wed, 04 Mar 2026 15:30:00 +0100",
        "Wed Mar 04 2026 15:30:00 GMT+0100 (Central European Time)",
        "2026-03-04 Wed 14:30",
    ],
)
def test_a_time_as_programs_write_it(written):
    created = page(f"---\ncreated: {written}\n---\n")
    assert created.problems == []
    assert created.date == try_end(written) == datetime(2026, 3, 4, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "day"),
    [
        ("Wednesday, 4 March 2026", "2026-03-04"),
        ("2026-03-04 (Wed)", "2026-03-04"),
        ("2026-03-04 12:10 AM", "2026-03-04"),
        ("Wednesday", None),
        ("12345", None),
    ],
)
def test_a_day_with_its_weekday(written, day):
    date = page(f"---\ncreated: {written}\n---\n").date
    assert (date and date.date().isoformat()) == day
