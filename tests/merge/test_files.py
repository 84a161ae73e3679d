import codecs
import random

import pytest

from gitmem.merge.files import merge_file
from gitmem.model.page import parse_page


def merged(base, ours, theirs, path="a.md"):
    """The merge, which must be the same from either side."""
    is_text = isinstance(ours, str)
    base, ours, theirs = (v.encode() if isinstance(v, str) else v for v in (base, ours, theirs))
    result = merge_file(path, base, ours, theirs)
    assert result == merge_file(path, base, theirs, ours)
    return result.decode() if is_text and result is not None else result


def body(words):
    return words and "".join(f"{word.strip('_')}\n" for word in words.split())


def page(keys):
    return None if keys is None else f"---\n{keys}\n---\nText\n" if keys else "Text\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a b c", "A b c", "a b C", "A b C"),
        ("a b", "A b", "a B", "A B"),
        ("a b", "a y z b", "a w x b", "a w x y z b"),
        ("a", "a x done", "a y done", "a x done y done"),
        ("a", "a x", "a x y", "a x y"),
        ("a b c d", "a d", "a b", "a"),
        ("a b", "a", "a b x", "a x"),
        ("a tpyos", "a typos x", "a typos y", "a typos x y"),
        ("a b", "a B x", "a b x", "a B x"),
        ("item1 item2", "item1! item2!", "item1 new item2", "item1! new item2!"),
        ("a _ x x x _ b", "A _ x x _ b", "a _ x x _ B", "A _ x x _ B"),
        ("a _ b", "a! a! _ b", "a _ B", "a! a! _ B"),
        ("", "x", "y", "x y"),
        ("port80", "port81", "port82", None),
        ("a b c", "a c", "a b! c", None),
        ("a b c d", "a d", "a b x c d", None),
        (None, "x", "y", None),
        (None, "x", "x y", "x y"),
    ],
)
def test_bodies_merge_by_line(base, ours, theirs, expected):
    assert merged(body(base), body(ours), body(theirs)) == body(expected)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a: 1\nb: 2", "a: 01\nb: 2", "a: 1\nb: 'no' # why", "a: 01\nb: 'no' # why"),
        ("a: 1\nb: 2", "b: 2\na: 1", "a: 3\nb: 2", "b: 2\na: 3"),
        ("a: 1\nb: 2", "b: 2", "a: 3\nb: 2", "a: 3\nb: 2"),
        ("a: 1\nb: 2", "b: 2", "a: 1\nb: 3", "b: 3"),
        ("a: 1", "# note\na: 1", "a: 2", "# note\na: 2"),
        ("a: 1", "a: 1 # note", "a: 2", "# note\na: 2"),
        ("a: 1", "a: 2", "a: 3", None),
        ("a: 1", "", "a: 1\nb: 2", "b: 2"),
        (
            "updated: 2026-01-01",
            "updated: 2026-03-04",
            "updated: 5 Feb 2026",
            "updated: 2026-03-04",
        ),
        (
            "",
            "modified: 2026-03-04T10:00:00+02:00",
            "modified: 2026-03-04T09:00:00Z",
            "modified: 2026-03-04T09:00:00Z",
        ),
        (None, "created: 2026-01-02", "created: 2026-01-01", "created: 2026-01-01"),
        ("status: draft", "status: retracted", "status: stable", "status: retracted"),
        ("status: retracted", "status: active", "status: retracted\na: 1", "status: active\na: 1"),
        ("status: a", "status: b", "status: c", None),
        ("trust: agent", "trust: human", "trust: external", "trust: external"),
        ("a: 1\ntrust: system", "a: 1", "a: 1\ntrust: human", "a: 1"),
        ("tags: [a, b]", "tags: [b]", "tags: [a, b, 2024]", "tags: [b, 2024]"),
        ("tags: [a, 'b']", "tags: ['b']", "tags: [a, 'b', \"c\"]", "tags: ['b', \"c\"]"),
        ("l:\n  - a\n  - b", "l:\n  - b", "l:\n  - a\n  - b\n  - c d", "l:\n  - b\n  - c d"),
        ("tags: a, b", "tags: b", "tags: a, b, c", "tags: [b, c]"),
        ("tags: #a #b", "tags: #b", "tags: #a #b #c", "tags: [b, c]"),
        ("a: 1\ntags: [a]", "a: 1", "a: 1\ntags: [a, b]", "a: 1\ntags: [b]"),
        ("l: [{n: 1}]", "l: [{n: 2}]", "l: [{n: 3}]", None),
        ("m:\n  a: 1\n  b: 2", "m:\n  a: 3\n  b: 2", "m:\n  a: 1\n  b: 4", "m:\n  a: 3\n  b: 4"),
        ("s: |\n  a\n  b", "s: |\n  A\n  b", "s: |\n  a\n  B", "s: |\n  A\n  B"),
        (
            "d: {{date}}\nl: [a]",
            "d: {{date}}\nl: []",
            "d: {{date}}\nl: [a, b]",
            "d: {{date}}\nl: [b]",
        ),
        ("a: &x 1\nb: 2", "b: 2", "a: &x 1\nb: *x", None),
    ],
)
def test_frontmatter_merges_by_key(base, ours, theirs, expected):
    assert merged(page(base), page(ours), page(theirs)) == page(expected)


def test_one_key_added_on_different_lines_is_one_key():
    result = merged(page("a: 1"), page("status: retracted\na: 1"), page("a: 1\nStatus: active"))
    assert parse_page("a.md", result.encode()).meta == {"a": "1", "status": "retracted"}
    assert result.lower().count("status") == 1


def test_two_paragraphs_and_two_bumps_merge_cleanly():
    text = "---\nupdated: 2026-03-0{}\n---\n{}\n\n{}\n".format
    assert merged(text(1, "a", "b"), text(3, "A", "b"), text(2, "a", "B")) == text(3, "A", "B")


def test_toml_frontmatter_merges_by_key():
    text = "+++\nupdated = 2026-03-0{}\ntags = [{}]\n[extra]\nn = 1\n+++\nText\n".format
    assert merged(text(1, '"a"'), text(3, ""), text(2, '"a", "b"')) == text(3, '"b"')


def test_an_entry_file_keeps_the_losing_value_as_a_comment():
    result = merged(None, page("title: One") + "- a\n", page("title: Two") + "- b\n", "MEMORY.md")
    assert all(result.count(text) == 1 for text in ("title: One", "title: Two", "- a", "- b"))
    assert parse_page("MEMORY.md", result.encode()).error is None


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: text.rstrip("\n").encode(),
    ],
)
def test_how_a_file_is_saved_is_kept_and_merges_like_any_change(save):
    text = "---\nn: {}\n---\ncafé\n{}".format
    base, ours, theirs, both = text(1, ""), text(2, "x\n"), text(1, "y\n"), text(2, "x\ny\n")
    assert merged(save(base), save(ours), save(theirs)) == save(both)
    assert merged(base.encode(), save(ours), theirs.encode()) == save(both)
    assert merged(save(base), ours.encode(), save(theirs)) == both.encode()


def test_text_that_the_old_encoding_cannot_hold_makes_the_file_utf8():
    result = merged("é\n\n".encode(), "é\n\nà\n".encode("cp1252"), "数\né\n\n".encode())
    assert result == "数\né\n\nà\n".encode()


def test_a_stray_byte_does_not_garble_the_rest():
    base = "数据\n".encode()
    assert (
        merged(base, base + b"\xff\n", "é\n".encode() + base) == "é\n".encode() + base + b"\xff\n"
    )


def test_settings_merge_by_nested_key():
    base = "format: 1\n# ours\nsync:\n    interval: 30\nsecrets:\n  allow: [aa]\n"
    ours = base.replace("30", "5").replace("[aa]", "[]")
    theirs = base.replace("30\n", "30\n    timeout: 9\n").replace("aa", "aa, bb")
    assert merged(base, ours, theirs, "gitmem.yaml") == (
        "format: 1\n# ours\nsync:\n    interval: 5\n    timeout: 9\nsecrets:\n  allow: [bb]\n"
    )
    assert merged(base, ours, base.replace("30", "6"), "gitmem.yaml") is None


def test_a_removed_source_stays_removed_when_another_is_added():
    base = "format: 1\nsources:\n  old:\n    folder: o\n"
    new = "  new:\n    folder: n\n"
    assert merged(base, "format: 1\n", base + new, "gitmem.yaml") == f"format: 1\nsources:\n{new}"


@pytest.mark.parametrize(
    ("path", "base", "ours", "theirs", "expected"),
    [
        ("a.png", "\0\n-\nb\n", "\0!\n-\nb\n", "\0\n-\nB\n", None),
        ("a.py", "a\n-\nb\n", "A\n-\nb\n", "a\n-\nB\n", "A\n-\nB\n"),
        ("a.py", "a\n", "a\nx\n", "a\ny\n", None),
        ("a.csv", "a\n", "a\nx\n", "a\ny\n", "a\nx\ny\n"),
        ("a.json", "[1,\n2,\n3\n]\n", "[[1,\n2,\n3\n]]\n", "[1,\n2,\n3\n]\n", "[[1,\n2,\n3\n]]\n"),
        (".gitignore", None, "a\nx\n", "a\ny\n", "a\nx\ny\n"),
    ],
)
def test_attachments(path, base, ours, theirs, expected):
    assert merged(base, ours, theirs, path) == expected


@pytest.mark.parametrize("distinct", [1, 2, 50, 10**9])
def test_long_pages_merge_however_much_their_lines_repeat(distinct):
    rng = random.Random(distinct)
    base = [f"line {rng.randrange(distinct)}\n" for _ in range(20_000)]

    def edited(*places):
        return "".join(
            line + f"new {i}\n" * (i % 100 in places) for i, line in enumerate(base)
        ).encode()

    assert merge_file("a.md", edited(), edited(3), edited(57)) == edited(3, 57)
