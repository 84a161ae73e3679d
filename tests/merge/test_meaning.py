"""The kinds of merge that could change what a page means, and those that must not be conflicts."""

import re
import textwrap

import pytest

from gitmem.merge.both import with_markers
from gitmem.merge.files import merge_versions
from tests.merge.test_files import merged, page
from tests.merge.trees import Store

EITHER = pytest.mark.parametrize("path", ["a.md", "MEMORY.md"])


def every_way(base, ours, theirs, path="a.md"):
    """The merge, with each side once as the one that ties go to."""
    results = {}
    for number in range(8):
        head = f"---\nn: {number}\n---\n"
        result = merged(head + base, head + ours, head + theirs, path)
        results[result and result.removeprefix(head)] = None
    return list(results)


def versions(base, ours, theirs, path="a.md"):
    merge = merge_versions(path, base.encode(), ours.encode(), theirs.encode())
    return merge.ours.decode(), merge.theirs.decode()


NEVER = "## Never run\n\n- rm -rf\n"
SAFE = "## Safe\n\n- ls\n"
FORCE = "- git push --force\n"
TABLE = "| Host | Port |\n| --- | --- |\n| db | 5432 |\n| web | 80 |\n"
OWNED = "| Host | Owner | Port |\n| --- | --- | --- |\n| db | Ann | 5432 |\n| web | Bo | 80 |\n"
STEPS = "1. Drain the queue\n2. Stop the workers\n3. Deploy the build\n"
PROSE = (
    "The gateway listens on port 80 and passes each request to a worker. Workers keep no state of"
    " their own, so any of them can be stopped. Logs are kept for thirty days."
)


def wrapped(text, width, **options):
    return textwrap.fill(text, width, **options) + "\n"


@EITHER
@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        (NEVER, f"{NEVER}\n{SAFE}", NEVER + FORCE, f"{NEVER}{FORCE}\n{SAFE}"),
        (NEVER, f"{NEVER}{SAFE}", NEVER + FORCE, f"{NEVER}{FORCE}{SAFE}"),
        (
            f"{SAFE}\n{NEVER}",
            f"{NEVER}\n{SAFE}",
            f"{SAFE}\n{NEVER}{FORCE}",
            f"{NEVER}{FORCE}\n{SAFE}",
        ),
        (
            f"{NEVER}\n{SAFE}",
            f"{SAFE}\n{NEVER}",
            f"{NEVER}{FORCE}\n{SAFE}",
            f"{SAFE}\n{NEVER}{FORCE}",
        ),
        (
            "Never\n-----\n\n- rm\n",
            "Never\n-----\n\n- rm\n\nSafe\n----\n\n- ls\n",
            "Never\n-----\n\n- rm\n- dd\n",
            "Never\n-----\n\n- rm\n- dd\n\nSafe\n----\n\n- ls\n",
        ),
        (
            NEVER,
            NEVER.replace("Never run", "Banned"),
            NEVER + FORCE,
            f"## Banned\n\n- rm -rf\n{FORCE}",
        ),
        ("- Bob\n", "- Bob\n- Al\n", "- Bob\n  - tall\n", "- Bob\n  - tall\n- Al\n"),
        ("- Bob\n", "- Bob Ray\n", "- Bob\n  - tall\n", "- Bob Ray\n  - tall\n"),
        (
            STEPS,
            STEPS.replace("Drain the queue", "Wait for idle"),
            STEPS.replace("Stop the workers", "Halt everything"),
            "1. Wait for idle\n2. Halt everything\n3. Deploy the build\n",
        ),
        (
            STEPS,
            "1. Warn\n2. Drain the queue\n3. Stop the workers\n4. Deploy the build\n",
            "1. Drain the queue\n2. Back up\n3. Stop the workers\n4. Deploy the build\n",
            "1. Warn\n2. Drain the queue\n3. Back up\n4. Stop the workers\n5. Deploy the build\n",
        ),
        (
            STEPS,
            "1. Stop the workers\n2. Deploy the build\n",
            STEPS.replace("the build", "the new build"),
            "1. Stop the workers\n2. Deploy the new build\n",
        ),
        (
            "* tea\n* port is 80\n* old _idea_\n",
            "- tea\n- port is 80\n- old *idea*\n",
            "* tea\n* port is 81\n* new\n",
            "- tea\n- port is 81\n- new\n",
        ),
        ("- a\n  - b\n  - c\n", "- a\n    - b\n    - c\n", "- a\n  - c\n", "- a\n    - c\n"),
        (
            wrapped(f"- {PROSE}", 40, subsequent_indent="  ") + "- b\n",
            f"- {PROSE}\n- b\n",
            "- b\n",
            "- b\n",
        ),
        (TABLE, OWNED, TABLE + "| mail | 25 |\n", OWNED + "| mail | | 25 |\n"),
        (
            TABLE,
            "| Port | Host |\n| --- | --- |\n| 5432 | db |\n| 80 | web |\n",
            TABLE.replace("80", "81") + "| mail | 25 |\n",
            "| Port | Host |\n| --- | --- |\n| 5432 | db |\n| 81 | web |\n| 25 | mail |\n",
        ),
        (
            OWNED,
            OWNED.replace("Ann", "Cy"),
            OWNED.replace("5432", "5433"),
            OWNED.replace("Ann | 5432", "Cy | 5433"),
        ),
        ("- a\n", "- a\n- eggs\n- milk\n", "- a\n- tea\n- eggs\n", "- a\n- tea\n- eggs\n- milk\n"),
        (
            "Notes.\n",
            "Notes.\nOne thing.\nThe same.\n",
            "Notes.\nThe same.\nTwo things.\n",
            "Notes.\nOne thing.\nThe same.\nTwo things.\n",
        ),
        (
            f"{PROSE}\n",
            PROSE.replace("80", "81") + "\n",
            PROSE.replace("thirty", "ten") + " Then they go.\n",
            PROSE.replace("80", "81").replace("thirty", "ten") + " Then they go.\n",
        ),
        ("晴天。很热。\n", "雨天。很热。\n", "晴天。很冷。\n", "雨天。很冷。\n"),
        (
            wrapped(PROSE, 40),
            f"{PROSE}\n",
            wrapped(PROSE, 40).replace("80", "81"),
            PROSE.replace("80", "81") + "\n",
        ),
        (
            "*Last updated: 1 May 2026*\n\na\n\nb\n",
            "*Last updated: 9 May 2026*\n\nA\n\nb\n",
            "*Last updated: 2 June 2026*\n\na\n\nB\n",
            "*Last updated: 2 June 2026*\n\nA\n\nB\n",
        ),
    ],
)
def test_what_merges(path, base, ours, theirs, expected):
    assert every_way(base, ours, theirs, path) == [expected]


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        (f"{SAFE}\n{NEVER}", SAFE, f"{SAFE}\n{NEVER}{FORCE}"),
        (f"{SAFE}\n{NEVER}", f"{SAFE}\n- rm -rf\n", f"{SAFE}\n{NEVER}{FORCE}"),
        (NEVER, SAFE, NEVER + FORCE),
        ("## A\n- a\n- b\n", "## A\n- a\n## B\n- b\n", "## A\n- a\n- b\n- c\n"),
        ("## 2026-01-01\n", "## 2026-01-02\n", "## 2026-01-01\nRain\n"),
        ("- Alice\n- Bob\n", "- Alice\n", "- Alice\n- Bob\n  - tall\n"),
        ("- Alice\n- Bob\n", "- Alice\n- Carol\n", "- Alice\n- Bob\n  - tall\n"),
        (
            "- Al\n- Bob\n- Cy\n- Di\n",
            "- Al\n- Cy\n- Di\n- Bob\n",
            "- Al\n- Bob\n  - x\n- Cy\n- Di\n",
        ),
        ("a\n\nb\n\nc\n", "```\na\n\nb\n\nc\n```\n", "a\n\nb\n\nnew\n\nc\n"),
        ("a\n\nb\n\nc\n", "<!--\na\n\nb\n\nc\n-->\n", "a\n\nb\n\nnew\n\nc\n"),
        (
            "> [!tip]\n> a\n",
            "> [!tip]\n\n> [!danger]\n> a\n\nb\n",
            "> [!tip]\n> a\n> c\n>\n\n\nd\n",
        ),
        (
            "a1\n\nb2\n\nc3\n\nd4\n\ne5\n",
            "b2\n\nc3\n\na1\n\nd4\n\ne5\n",
            "b2\n\nc3\n\nd4\n\ne5\n\na1\n",
        ),
        (OWNED, TABLE, OWNED + "| mail | Cy | 25 |\n"),
        (TABLE, OWNED, OWNED.replace("Owner", "Zone").replace("Ann", "eu").replace("Bo", "us")),
        (OWNED, OWNED.replace("Ann", "Cy"), OWNED.replace("Ann", "Di")),
        (f"{PROSE}\n", PROSE.replace("80", "81") + "\n", PROSE.replace("each", "no") + "\n"),
        ("Ask Dr. Lee, e.g. at 9.\n", "Tell Dr. Lee, e.g. at 9.\n", "Ask Dr. Lee, e.g. at 10.\n"),
        (
            wrapped(PROSE, 30),
            wrapped(PROSE.replace("gateway", "proxy"), 50),
            wrapped(PROSE, 30).replace("worker.", "queue."),
        ),
    ],
)
def test_what_is_a_conflict(base, ours, theirs):
    assert every_way(base, ours, theirs) == [None]


@EITHER
@pytest.mark.parametrize("indent", ["", "  ", "> "])
def test_two_rewraps_with_an_edit_each_say_everything_once(path, indent):
    def text(words, width):
        return wrapped(
            words, width, initial_indent=indent.replace("  ", "- "), subsequent_indent=indent
        )

    ours, theirs = PROSE.replace("80", "81"), PROSE.replace("thirty", "ten")
    both = text(ours.replace("thirty", "ten"), 60).replace(">", "").split()
    for result in every_way(text(PROSE, 60), text(ours, 35), text(theirs, 80), path):
        assert result.replace(">", "").split() == both


def test_an_entry_file_keeps_two_edits_of_a_wrapped_sentence_each_whole():
    sides = wrapped(PROSE.replace("80", "81"), 30), wrapped(PROSE.replace("80", "82"), 50)
    for result in every_way(wrapped(PROSE, 40), *sides, "MEMORY.md"):
        text = " ".join(result.split())
        assert text.count("The gateway listens") == text.count("to a worker.") == 2
        assert text.count("Workers keep") == 1


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("- Al\n", "- Al\n- Bob\n  - tall\n", "- Al\n- Bob\n  - tall\n"),
        ("- Al\n", "- Al\n- Bob Ray\n", "- Al\n- Bob Ray\n"),
    ],
)
def test_an_entry_that_comes_back_is_reported(ours, theirs, expected):
    tree, outcome = Store().merge(
        *({"MEMORY.md": text} for text in ("- Al\n- Bob\n", ours, theirs))
    )
    assert (tree, outcome.revived) == ({"MEMORY.md": expected}, ["MEMORY.md"])


def test_an_item_that_both_added_to_a_list_is_there_once_wherever_they_put_it():
    assert every_way("- a\n- b\n", "- x\n- a\n- b\n", "- a\n- b\n- x\n") == ["- x\n- a\n- b\n"]


@pytest.mark.parametrize(
    "entry", ["\n## {}\n\n- ok\n", "- {}\n  - ok\n", "\n{}:\n\n- ok\n", "\n```\n{}\nok\n```\n"]
)
def test_a_shared_line_under_different_parents_is_there_twice(entry):
    one, two = entry.format("one"), entry.format("two")
    assert every_way("# T\n", "# T\n" + one, "# T\n" + two) == ["# T\n" + one + two]


@EITHER
@pytest.mark.parametrize(
    ("use", "label"), [("[^2]", "^2"), ("[it][2]", "2"), ("[docs]", "docs"), ("[docs][]", "docs")]
)
def test_two_new_definitions_with_one_label_each_keep_their_uses(path, use, label):
    base = "Tea `[^2]`\n\nRice\n\nEnd\n"
    ours = base.replace("Tea", f"Tea {use}") + f"\n[{label}]: tea.md\n"
    theirs = base.replace("Rice", f"Rice {use}") + f"\n[{label}]: rice.md\n"
    for result in every_way(base, ours, theirs, path):
        assert "`[^2]`" in result
        for name in ("Tea", "Rice"):
            used = re.findall(r"\[([^\]]+)\]", re.search(rf"{name} (\S+)", result)[1])[-1]
            assert re.findall(rf"(?m)^\[{re.escape(used)}\]: (.*)", result) == [
                f"{name.lower()}.md"
            ]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("at: [1.5, 2.5]", "at: [3.5, 4.5]", "at: [5.5, 6.5]", None),
        ("at: [1.5, 2.5]", "at: [3.5, 2.5]", "at: [1.5, 6.5]", None),
        ("at:\n- 1\n- 2", "at:\n- 3\n- 2", "at:\n- 1\n- 4", None),
        ("a: 1", "a: 1\nat: [1, 2]", "a: 1\nat: [3, 4]", None),
        ("run: [sh, a]", "run: [sh, b]", "run: [sh, c]", None),
        ("run: [sh, a]", "run: [zsh, a]", "run: [sh, c]", "run: [zsh, c]"),
        ("ids: [1]", "ids: [1, 2]", "ids: [1, 3]", "ids: [1, 2, 3]"),
        ("tags: [a]", "tags: [b]", "tags: [c]", "tags: [b, c]"),
    ],
)
def test_a_list_whose_places_matter_is_no_set(base, ours, theirs, expected):
    result = merged(page(base), page(ours), page(theirs))
    assert sorted(result or "") == sorted(page(expected) or "")
    assert expected is None or "run" not in expected or result == page(expected)


@pytest.mark.parametrize(
    "key", ["lastmod", "date-modified", "date modified", "updatedAt", "last_edited_time", "mtime"]
)
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2026-03-04T10:00", "2026-03-04 10:01:00"),
        ("1772618400000", "1772618400001"),
        ("Wednesday, March 4th 2026, 11:00:00 am", "Wednesday, March 4th 2026, 1:00:00 pm"),
        ("04.03.2026 10:00", "03.04.2026 09:00"),
        ("03/04/2026 11:00 AM", "03/04/2026 1:00 PM"),
        ("202603041000", "202603050900"),
        ("2026年3月4日 10:00", "2026年3月11日 09:00"),
    ],
)
def test_the_later_stamp_stands(key, earlier, later):
    text = f"---\n{key}: {{}}\n---\n{{}}\n\n{{}}\n".format
    sides = text(later, "A", "b"), text(earlier, "a", "B")
    assert merged(text("2020-01-01", "a", "b"), *sides) == text(later, "A", "B")


@pytest.mark.parametrize("path", ["daily/2026-03-04.md", "memory/2026-03-04.md"])
def test_a_filled_template_stands_against_the_untouched_one(path):
    blank = "---\ndate: 2026-03-04T08:00\nmood:\n---\n## Do\n\n- [ ] run\n- \n\n## Log\n\nSleep:\n"
    filled = (
        "---\ndate: 2026-03-04T09:00\nmood: good\n---\n"
        "## Do\n\n- [x] run\n- call Ann\n\n## Log\n\nSleep: 8 h\nRain all day.\n"
    )
    assert merged(None, blank, filled, path) == filled.replace("T09", "T08")


def test_two_filled_templates_are_a_conflict():
    assert merged(None, "## Log\n\nSleep: 8 h\n", "## Log\n\nSleep: 8 hours\n") is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{{\n{}"a": 1,\n"b": 2,\n{}"c": 3\n}}\n'),
        ("a.yml", '{}"a": 1\n"b": 2\n{}"c": 3\n'),
    ],
)
def test_no_file_gets_a_key_twice(path, text):
    line = '"new": {},\n'.format
    base, ours = text.format("", ""), text.format(line(1), "")
    assert merged(base, ours, text.format("", line(2)), path) is None
    assert merged(base, ours, text.format("", line(2).replace("new", "other")), path)


def test_a_new_column_and_a_new_row_of_a_csv_file_are_a_conflict():
    assert merged("a,c\n1,3\n", "a,b,c\n1,2,3\n", "a,c\n1,3\n4,6\n", "a.csv") is None


CLIENT = (
    "# {0}\n\nContact: {1}\nPlan: {2}\n\n## Terms\n\nInvoices are due in thirty days, in euros.\n"
    "Support answers within one working day.\nEither party may give notice at any time.\n"
).format
DISCOUNT = "Has a discount of 20%.\n"


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        ("acme.md", "globex.md", CLIENT("Acme", "Ann", "gold"), CLIENT("Globex", "Bo", "free")),
        ("acme.md", "globex.md", CLIENT("Acme", "Ann", "gold"), CLIENT("Globex", "Ann", "gold")),
        ("1.md", "2.md", CLIENT("Client", "Ann", "gold"), CLIENT("Client", "Bo", "gold")),
        ("a/deal.md", "b/deal.md", CLIENT("Deal", "Ann", "gold"), CLIENT("Deal", "Bo", "free")),
        ("ann/x.md", "bo/x.md", CLIENT("Deal", "Ann", "gold"), CLIENT("Deal", "Bo", "gold")),
    ],
)
def test_a_page_from_the_same_template_is_no_rename(old, new, before, after):
    tree, outcome = Store().merge({old: before}, {new: after}, {old: before + DISCOUNT})
    assert (tree, outcome.revived) == ({old: before + DISCOUNT, new: after}, [old])


@pytest.mark.parametrize(
    ("new", "after"),
    [
        ("clients/acme.md", CLIENT("Acme", "Bo", "gold")),
        ("acme-corp.md", CLIENT("Acme Corp", "Ann", "gold")),
    ],
)
def test_a_page_that_moved_and_changed_takes_the_edit(new, after):
    before = CLIENT("Acme", "Ann", "gold")
    tree, _ = Store().merge({"acme.md": before}, {new: after}, {"acme.md": before + DISCOUNT})
    assert tree == {new: after + DISCOUNT}


def test_an_edit_follows_a_page_whose_path_another_has_taken():
    old, new = CLIENT("Acme", "Ann", "gold"), CLIENT("Globex", "Bo", "free")
    tree, _ = Store().merge({"c.md": old}, {"past.md": old, "c.md": new}, {"c.md": old + DISCOUNT})
    assert tree == {"past.md": old + DISCOUNT, "c.md": new}


@pytest.mark.parametrize("link", ["", "See [b]({}b.md).\n"])
def test_a_retraction_reaches_both_places_that_a_page_was_moved_to(link):
    def text(status, up):
        return f"---\nstatus: {status}\n---\n{PROSE}\n{link.format(up)}"

    sides = {"old/a.md": text("retracted", "../")}, {"x/y/a.md": text("active", "../../")}
    tree, _ = Store().merge({"a.md": text("active", "")}, *sides)
    assert tree == {"old/a.md": text("retracted", "../"), "x/y/a.md": text("retracted", "../../")}


@pytest.mark.parametrize(
    "text",
    [
        "{}\n\nport {}\n\n{}\n",
        "It is {}. The port is {}. It is {}.\n",
        "| a | b | c |\n|-|-|-|\n| {} | {} | {} |\n",
        "---\na: {}\nport: {}\n---\n{}\n",
        "---\na: {0}\nb: {2}\n---\nport {1}\n",
        "---\nm:\n  a: {}\n  port: {}\n  b: {}\n---\n",
        '+++\na = "{}"\nport = {}\nb = "{}"\n+++\n',
    ],
)
def test_both_versions_of_a_conflict_have_all_that_did_not_clash(text):
    sides = text.format("new", 81, "old"), text.format("old", 82, "new")
    expected = text.format("new", 81, "new"), text.format("new", 82, "new")
    assert versions(text.format("old", 80, "old"), *sides) == expected
    assert with_markers(*expected).count("<<<<<<<") == 1


def test_the_versions_of_a_misplaced_line_differ_only_in_it_and_its_parent():
    text = "{}\n\n- Al\n{}\n{}\n".format
    sides = text("new", "", "old"), text("old", "- Bob\n  - tall\n", "new")
    expected = text("new", "", "new"), text("new", "- Bob\n  - tall\n", "new")
    assert versions(text("old", "- Bob\n", "old"), *sides) == expected


def test_a_move_that_clashes_is_in_one_version_only():
    ours, theirs = "- b\n- c\n- port 80\n", "- port 81\n- b\n- c\n"
    assert versions("- port 80\n- b\n- c\n", ours, theirs) == (ours, theirs)


def test_an_entry_that_one_side_restyled_and_the_other_put_under_a_heading_stays():
    [result] = every_way("- a\n- b\n", "- a\n- b \n", "- a\n## H\n\n- c\n- b\n", "MEMORY.md")
    assert result.replace(" \n", "\n") == "- a\n## H\n\n- c\n- b\n"


def test_a_number_after_a_bullet_is_text_and_no_style():
    assert every_way("- 5. Mai\n", "- 6. Mai\n", "- 7. Mai\n") == [None]


@EITHER
def test_a_deleted_item_that_the_other_side_joined_to_another_is_reported(path):
    texts = ("- Drinks tea\n- Takes sugar\n", "- Drinks tea\n", "- Drinks tea. Takes sugar\n")
    _, outcome = Store().merge(*({path: text} for text in texts))
    assert outcome.revived or outcome.conflicts


def test_half_a_deleted_sentence_does_not_run_into_the_next():
    base = "It says what to\ndo. It may work. Try it.\n"
    ours, theirs = base.replace("Try it", "Try again"), "It says what to\n"
    assert versions(base, ours, theirs) == (ours, theirs)
