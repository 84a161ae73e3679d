import pytest

from gitmem.checks.rules import RuleError, page_problems, parse_rule
from gitmem.config.settings import Settings
from gitmem.model.page import parse_page

PROJECT = "---\ntype: project\nowner: shared\nupdated: 2026-03-04\n---\n# Kiln\n"


def problems(path, text, **validate):
    found = page_problems(parse_page(path, text.encode()), Settings({"validate": validate}))
    return [(problem.line, problem.message.partition(";")[0]) for problem in found]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ("# Kiln", "Kiln\n====", []),
        ("type: project\n", "", [(1, "`type` is required")]),
        ("shared", "ada", [(3, "`owner` has a value that is not allowed")]),
        ("2026-03-04", "soon", [(4, "`updated` has the wrong type")]),
        ("# Kiln", "## Kiln", [(1, "the page has no top heading")]),
    ],
)
def test_the_default_rule_for_projects(old, new, expected):
    assert problems("plans/projects/kiln.md", PROJECT.replace(old, new)) == expected


def test_the_default_rule_stands_beside_others_and_can_be_emptied():
    path = "plans/projects/kiln.md"
    assert problems(path, "text", rules={"other/*": {"required": "id"}}) != []
    assert problems(path, "text", rules={"plans/projects/*.md": None}) == []
    assert problems(path, "text", ignore=["plans/"]) == []


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("text", "01234", "[a]"),
        ("number", "1.10", "many"),
        ("int", "-3", "1.5"),
        ("boolean", "No", "maybe"),
        ("date", "4 March 2026", "03/04/2026"),
        ("list", "[a]", "a"),
        ("mapping", "{a: b}", "[a]"),
    ],
)
def test_types(kind, good, bad):
    rules = {"*.md": {"types": {"Size": kind}}}
    assert problems("a.md", f"---\nSize: {good}\n---\n", rules=rules) == []
    assert problems("a.md", f"---\nSize: {bad}\n---\n", rules=rules) == [
        (2, "`Size` has the wrong type")
    ]


def test_each_item_of_a_list_must_be_allowed():
    rules = {"*.md": {"allowed": {"tags": ["a", "b"]}}}
    assert problems("a.md", "---\ntags: a, b\n---\n", rules=rules) == []
    assert problems("a.md", "---\ntags: [a, c]\n---\n", rules=rules) != []


@pytest.mark.parametrize(
    "rule", ["id", {"needs": ["id"]}, {"types": {"id": "uuid"}}, {"types": []}]
)
def test_a_bad_rule_blames_no_page(rule):
    with pytest.raises(RuleError):
        parse_rule(rule)
    assert problems("a.md", "text", rules={"*.md": rule}) == []
