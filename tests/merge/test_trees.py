import pytest

from gitmem.merge.renames import find_renames
from gitmem.model.changes import EXECUTABLE
from gitmem.model.paths import conflict_original
from tests.merge.trees import LINK, Store

TEXT = "".join(f"line {n} of the plan is number {n * 7}\n" for n in range(8))
FIRST, LAST = TEXT.replace("line 0", "first"), TEXT.replace("line 7", "last")
BOTH = FIRST.replace("line 7", "last")


@pytest.mark.parametrize(
    ("ours", "theirs", "expected", "revived"),
    [
        ({"a.md": FIRST}, {"a.md": LAST}, {"a.md": BOTH}, []),
        ({"a.md": FIRST}, {}, {"a.md": FIRST}, ["a.md"]),
        ({}, {"a.md": TEXT, "d/b.md": "new"}, {"d/b.md": "new"}, []),
        ({"b.md": TEXT}, {"a.md": LAST}, {"b.md": LAST}, []),
        ({"A.md": FIRST}, {"a.md": LAST}, {"A.md": BOTH}, []),
        ({"b.md": FIRST}, {"b.md": LAST}, {"b.md": BOTH}, []),
        ({"b.md": FIRST}, {"c.md": LAST}, {"b.md": BOTH, "c.md": BOTH}, []),
        ({"b.md": TEXT}, {}, {}, []),
        ({"b.md": FIRST}, {}, {"b.md": FIRST}, ["b.md"]),
        ({"b.md": "other\n"}, {"a.md": LAST}, {"a.md": LAST, "b.md": "other\n"}, ["a.md"]),
        ({"a.md": (TEXT, EXECUTABLE)}, {"a.md": LAST}, {"a.md": (LAST, EXECUTABLE)}, []),
        ({"a.md": (TEXT, EXECUTABLE)}, {}, {}, []),
    ],
)
def test_what_merges_with_no_copy(ours, theirs, expected, revived):
    tree, outcome = Store().merge({"a.md": TEXT}, ours, theirs)
    assert (tree, outcome.revived, outcome.conflicts) == (expected, revived, [])


LINE = "line 3 of the plan is number 21\n"
REST = TEXT.replace(LINE, "")


@pytest.mark.parametrize(
    ("ours", "theirs", "revived"),
    [
        ({"a.md": REST}, {"a.md": REST + LINE}, ["a.md"]),
        ({"a.md": REST}, {"a.md": REST, "b.md": LINE}, ["b.md"]),
        ({"a.md": REST}, {"b.md": REST + LINE}, ["b.md"]),
        ({"b.md": REST}, {"a.md": REST + LINE}, ["b.md"]),
        ({"a.md": REST}, {"a.md": TEXT + "A line that is new.\n"}, []),
        ({"a.md": REST}, {"b.md": TEXT}, []),
        ({"a.md": REST, "c.md": LINE}, {"a.md": REST, "b.md": LINE}, []),
        ({"a.md": FIRST}, {"a.md": REST + LINE}, []),
    ],
)
def test_a_deleted_line_that_the_other_side_moved_is_reported(ours, theirs, revived):
    for sides in ((ours, theirs), (theirs, ours)):
        _, outcome = Store().merge({"a.md": TEXT}, *sides)
        assert (outcome.revived, outcome.conflicts) == (revived, [])


def test_a_new_page_from_the_template_of_a_deleted_one_is_not_reported():
    template = "---\ntype: decision record\n---\n## Consequences\n| --- | --- |\nNone.\n"
    _, outcome = Store().merge({"a.md": template + TEXT}, {}, {"b.md": template + "All new.\n" * 9})
    assert outcome.revived == []


def test_a_clash_keeps_both_versions_and_the_rest_of_each_side():
    base = {"x.md": "port 80\n", "y.md": "y\n"}
    tree, outcome = Store().merge(
        base, {"x.md": "port 81\n", "y.md": "Y\n"}, {**base, "x.md": "port 82\n"}
    )
    [copy] = outcome.conflicts
    assert conflict_original(copy) == "x.md"
    assert {tree["x.md"], tree[copy]} == {"port 81\n", "port 82\n"}
    assert tree["y.md"] == "Y\n"


def test_an_edited_copy_is_never_overwritten_by_a_new_one():
    sides = ({"x.md": "80\n"}, {"x.md": "81\n"}, {"x.md": "82\n"})
    [copy] = Store().merge(*sides)[1].conflicts
    tree, _ = Store().merge(*({**side, copy: "annotated\n"} for side in sides))
    assert sorted(tree.values()) == ["81\n", "82\n", "annotated\n"]


def test_a_result_that_a_hub_would_refuse_becomes_a_copy():
    tree, outcome = Store().merge(
        {"a.md": TEXT}, {"a.md": FIRST}, {"a.md": LAST}, lambda _, data: data != BOTH.encode()
    )
    assert sorted(tree.values()) == [FIRST, LAST]
    assert len(outcome.conflicts) == 1


def test_a_rename_onto_the_other_sides_new_page_loses_neither():
    tree, _ = Store().merge({"a.md": TEXT}, {"b.md": TEXT}, {"a.md": LAST, "b.md": "new\n"})
    assert sorted(tree.values()) == [LAST, "new\n"]
    assert "a.md" not in tree


@pytest.mark.parametrize("base", [{}, {"d": "old"}, {"d/b.md": "old"}])
def test_a_file_makes_way_for_a_folder(base):
    tree, outcome = Store().merge(base, {"d": "file"}, {"d/b.md": "page"})
    assert tree == {"d/b.md": "page", outcome.conflicts[0]: "file"}


def test_a_page_keeps_its_path_against_a_symbolic_link():
    tree, outcome = Store().merge({"a.md": TEXT}, {"a.md": ("b.md", LINK)}, {"a.md": LAST})
    assert tree == {"a.md": LAST, outcome.conflicts[0]: ("b.md", LINK)}


def test_a_clash_in_the_settings_leaves_all_other_settings_in_force():
    tree, outcome = Store().merge(
        *({"gitmem.yaml": text} for text in ("n: 1\n", "a: 1\nn: 2\n", "n: 3\nb: 1\n"))
    )
    assert {"a: 1", "b: 1"} < set(tree["gitmem.yaml"].splitlines())
    assert conflict_original(outcome.conflicts[0]) == "gitmem.yaml"


def renames(before, after):
    store = Store()
    return find_renames(store.changes(before, after), store.blobs.__getitem__)


def test_equal_files_pair_by_name_and_empty_ones_only_so():
    before = {"a/x.md": "same", "a/y.md": "same", "a/e.md": "", "a/f.md": ""}
    after = {"c/x.md": "same", "b/y.md": "same", "b/e.md": "", "b/g.md": ""}
    assert renames(before, after) == {"a/x.md": "c/x.md", "a/y.md": "b/y.md", "a/e.md": "b/e.md"}


def test_shared_frontmatter_does_not_make_a_rename():
    head = "---\n" + "".join(f"key{n}: the same value\n" for n in range(20)) + "---\n"
    assert renames({"a.md": head + "Drain the queue."}, {"b.md": head + "Quote in euros."}) == {}


def test_many_like_pages_that_moved_and_changed_each_find_their_own():
    before = {f"a/{n}.md": f"{TEXT}only page {n} says {n * 31}\n" for n in range(300)}
    after = {f"b/page-{path[2:]}": text + "moved\n" for path, text in before.items()}
    assert renames(before, after) == dict(zip(before, after, strict=True))
