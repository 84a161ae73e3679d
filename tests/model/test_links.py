import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.model.links import Link, Resolver, links_of
from gitmem.model.page import parse_page
from gitmem.model.relinking import Move, relinked


def targets(text):
    page = parse_page("a.md", text.encode())
    return [(link.target, page.text.content[link.start : link.end]) for link in links_of(page)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("[[A b#h|c]] ![[d.png]] | [[e\\|f]] | [[#own]]", ["A b", "d.png", "e"]),
        ('[a](b.md#h "t") [c](<d e.md>) [f](g(1).md) [h](#top)', ["b.md", "d e.md", "g(1).md"]),
        ("[a](https://x.org/a.md) [b](mailto:x@y) [c](//x.org)", []),
        ("[ref]: b.md\n[^1]: note\n[term]: two words", ["b.md"]),
        ("`[[a]]` ``[b](c)``\n~~~\n[[d]]\n~~~\n[`e`](f.md)", ["f.md"]),
        (
            "---\nrelated: [re, '[[b|c]]']\nsupersedes: c/d\nby: [[E]]\n---\n",
            ["re", "b", "c/d", "E"],
        ),
    ],
)
def test_links_are_found_with_their_places(text, found):
    assert targets(text) == [(target, target) for target in found]


@pytest.mark.parametrize("piece", ["[[", "[[a|", "](", "](a(", "\n[a]: ", "`]"])
def test_a_long_run_of_openings_is_no_trouble(piece):
    assert targets(piece * 20_000 + "\n\n\n[[b]]")[-1] == ("b", "b")


FILES = ["top.md", "a/x.md", "a/top.md", "b/x.md", "b/c/x.md", "b/c/README.md", "b/Cafe\u0301.MD"]


@pytest.mark.parametrize(
    ("source", "kind", "target", "path"),
    [
        ("a/x.md", "markdown", "top.md", "a/top.md"),
        ("a/x.md", "wiki", "top", "top.md"),
        ("a/x.md", "markdown", "b/x", "b/x.md"),
        ("a/x.md", "markdown", "../b/c/", "b/c/README.md"),
        ("a/x.md", "markdown", "./c/x.md", None),
        ("top.md", "wiki", "X", "a/x.md"),
        ("b/c/README.md", "wiki", "x", "b/c/x.md"),
        ("top.md", "wiki", "c/x", "b/c/x.md"),
        ("top.md", "wiki", "café", "b/Cafe\u0301.MD"),
        ("top.md", "wiki", "Other Name", "b/x.md"),
        ("top.md", "supersedes", "x", None),
    ],
)
def test_resolving(source, kind, target, path):
    resolver = Resolver.of(FILES, {"b/x.md": ["other name"]})
    assert resolver.resolve(source, Link(kind, target)) == path


def moved(path, text, moves, files=("a/old.md", "a/from.md", "z/new.md", "img/p.png")):
    after = Resolver.of(moves.get(file, file) for file in files)
    data = relinked(parse_page(path, text.encode()), Move(moves, Resolver.of(files), after))
    return data and data.decode()


@pytest.mark.parametrize(
    ("before", "to", "after"),
    [
        ("[[old#h|x]] `[[old]]`\r\n", "b/fresh.md", "[[fresh#h|x]] `[[old]]`\r\n"),
        ("[[old]]", "b/old.md", None),
        ("[[old]]", "zz/new.md", "[[zz/new]]"),
        ("[[a/old.md]]", "b/c.md", "[[b/c.md]]"),
        ("[x](old.md#h)", "b/c (1).md", "[x](../b/c%20%281%29.md#h)"),
        ("[x](<./old>)", "a/c d.md", "[x](<./c d>)"),
        ("[x](/a/old.md) [y](a/old.md)", "b/c.md", "[x](/b/c.md) [y](b/c.md)"),
        (
            "---\nsupersedes: a/old # why\n---\n",
            "b/c: d.md",
            '---\nsupersedes: "b/c: d" # why\n---\n',
        ),
        ("---\nby: '[[old]]'\n---\n", "it's.md", "---\nby: '[[it''s]]'\n---\n"),
    ],
)
def test_a_link_follows_a_moved_page_in_its_own_style(before, to, after):
    assert moved("a/from.md", before, {"a/old.md": to}) == after


def test_a_moved_page_keeps_its_own_links():
    text = "[a](from.md) ![p](../img/p.png) [[from]] [gone](none.md)"
    expected = "[a](../../a/from.md) ![p](../../img/p.png) [[from]] [gone](none.md)"
    assert moved("a/old.md", text, {"a/old.md": "x/y/old.md"}) == expected


@given(st.text("ab /'\"(),:%#|]^é-", min_size=1, max_size=8))
def test_links_still_lead_to_a_page_whatever_it_is_renamed(name):
    new = "/".join(filter(None, map(str.strip, f"n/{name}x.md".split("/"))))
    text = "---\nrelated: [a/old.md]\nsupersedes: a/old\n---\n[x](old.md) [[old|label]] [[old]]\n"
    page = parse_page("a/from.md", moved("a/from.md", text, {"a/old.md": new}).encode())
    resolver = Resolver.of([new, "a/from.md"])
    assert not page.error
    assert [resolver.resolve(page.path, link) for link in links_of(page)] == [new] * 5
