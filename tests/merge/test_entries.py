import functools
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.merge.entries import is_entry_file, merge_entries
from gitmem.model.entries import outline, render, seal
from gitmem.model.facts import read_fact
from gitmem.model.lessons import read_lesson

DAILY = "memory/2026-06-07.md"
JOURNAL = "journal/agent.md"
LESSONS = "policies/agent-lessons.md"
FACTS = "facts/infra/db.md"
PATHS = [DAILY, JOURNAL, LESSONS, FACTS, "MEMORY.md", "notes.md", "knowledge/agents/ada.md"]


def merge(path, base, ours, theirs):
    merged = merge_entries(path, base, ours, theirs)
    assert merged == merge_entries(path, base, theirs, ours)
    return merged


@pytest.mark.parametrize("path", [*PATHS, "pinned.md", "MEMORY.MD", "agents/ada/MEMORY.md"])
def test_entry_files(path):
    assert is_entry_file(path)


@pytest.mark.parametrize(
    "path", ["memory/topic.md", "facts/a.png", "a/notes.md", "facts/a.conflict-0123abcd.md"]
)
def test_other_files(path):
    assert not is_entry_file(path)


@pytest.mark.parametrize("path", [DAILY, JOURNAL, "MEMORY.md"])
@pytest.mark.parametrize(
    "entry",
    [
        "\n## {}\n\n- status: ok\n",
        "\n## 2026-06-07 10:00\n\n{}\n\nstatus: ok\n",
        "\n{}\nstatus: ok\n",
        "- {}\n  - status: ok\n",
        "\n## {}\n\n### Result\n\nstatus: ok\n",
        "\n```sh\n{}\nstatus: ok\n```\n",
    ],
)
def test_entries_that_share_a_line_both_stay_whole(path, entry):
    base = "# Title\n"
    one, two = entry.format("one"), entry.format("two")
    assert merge(path, base, base + one, base + two) == base + one + two


def test_runs_of_bullets_in_a_log_keep_their_shared_line():
    merged = merge(DAILY, "- x\n", "- x\n- a\n- done\n", "- x\n- b\n- done\n")
    assert merged == "- x\n- a\n- done\n- b\n- done\n"


def test_two_copies_of_a_memory_file_join():
    ours = "# Memory\n\n## Tools\n\n- uv\n- ruff\n\n## People\n\n- Ada\n"
    theirs = "# Memory\n\n## Tools\n\n- mypy\n- ruff\n"
    expected = "# Memory\n\n## Tools\n\n- mypy\n- uv\n- ruff\n\n## People\n\n- Ada\n"
    assert merge("MEMORY.md", "", ours, theirs) == expected


def test_a_line_stays_out_of_the_section_that_the_other_side_added():
    merged = merge(DAILY, "# Day\n", "# Day\n\n## A\n\ntext\n", "# Day\nline\n")
    assert merged == "# Day\nline\n\n## A\n\ntext\n"


def test_journal_entries_go_by_date():
    first, second, third = (f"\n## 2026-06-0{n}\n\nday {n}\n" for n in (1, 2, 3))
    merged = merge(JOURNAL, "", "# J\n" + first + third, "# J\n" + second)
    assert merged == "# J\n" + first + second + third


def test_an_append_retried_on_another_machine_lands_once():
    entry = "# J\n\n## 2026-06-07 10:0{}\n<!-- key=ab -->\n\ntext\n"
    assert merge(JOURNAL, "# J\n", entry.format(1), entry.format(2)) == entry.format(1)


def test_pruning_holds_beside_an_addition():
    base = "## A\n\n- old\n\n## B\n\n- b\n"
    added = base.replace("- old\n", "- old\n- new\n")
    assert merge("MEMORY.md", base, "## B\n\n- b\n", added) == "## A\n- new\n\n## B\n\n- b\n"


def test_a_renamed_heading_takes_the_other_sides_changes():
    base = "# M\n\n## Tools\n\n- a\n- b\n"
    renamed = base.replace("Tools", "Kit").replace("# M", "# Memory")
    merged = merge("MEMORY.md", base, renamed, "# M\n\n## Tools\n\n- a\n- c\n")
    assert merged == "# Memory\n\n## Kit\n\n- a\n- c\n"


def test_pruning_holds_when_the_other_side_only_put_the_entry_under_a_heading():
    assert merge("MEMORY.md", "- a\n- b\n", "- b\n", "## H\n- a\n- b\n") == "## H\n- b\n"


def test_a_new_section_keeps_a_line_that_a_pruned_one_had():
    assert merge(DAILY, "## A\n- ok\n- a\n- b\n", "", "## B\n- ok\n") == "## B\n- ok\n"


def test_a_reworded_bullet_keeps_what_is_under_it():
    merged = merge("MEMORY.md", "- a\n  - b\n", "- A\n  - b\n", "- a\n  - b\n- c\n")
    assert merged == "- A\n  - b\n- c\n"


def test_a_section_that_one_side_evicted_stays_away():
    old, ours, theirs = (f"\n### {n}\n<!-- note={n} -->\ntext {n}\n" for n in "abc")
    merged = merge("knowledge/agents/ada.md", "# P\n" + old, "# P\n" + ours, "# P\n" + old + theirs)
    assert merged in ("# P\n" + ours + theirs, "# P\n" + theirs + ours)


def test_reordering_holds():
    assert merge("MEMORY.md", "- a\n- b\n", "- b\n- a\n", "- c\n- a\n- b\n") == "- c\n- b\n- a\n"


def test_a_missing_final_newline_is_no_edit():
    assert merge("MEMORY.md", "- a", "- a\n- b", "- a\n- c\n") == "- a\n- b\n- c\n"


def test_of_two_model_texts_for_a_note_one_stays_and_an_edit_beats_both():
    one, two = (seal(f"- {text} <!-- note=n1 -->\n") for text in ("one", "two"))
    assert merge("notes.md", "", one, two) in (one, two)
    for model, edited in ((one, two.replace("two", "mine")), (two, one.replace("one", "mine"))):
        assert merge("notes.md", "", model, edited) == edited


def lesson(*signals, text="Be brief."):
    units = ",".join(f"{n:08}r0.5" for n in signals)
    comments = f"<!-- ev={len(signals) / 2} --> <!-- provisional --> <!-- signals={units} -->"
    return f"## Lessons\n\n- [2026-06-07] {text} {comments}\n"


def lessons_in(body):
    return [read_lesson(node) for node in outline(body)[0].children]


def test_evidence_is_the_union_of_signals():
    [merged] = lessons_in(merge(LESSONS, "", lesson(1, 2), lesson(2, 3, text="be brief")))
    assert (merged.evidence, merged.provisional) == (1.5, True)
    [merged] = lessons_in(merge(LESSONS, lesson(1), lesson(1, 2, 3), lesson(1, 3, 4)))
    assert (merged.evidence, merged.provisional) == (2, False)


def test_a_lesson_that_one_side_reinforced_keeps_its_old_evidence():
    merged = merge(LESSONS, lesson(1), lesson(1, 2), lesson(1) + "- Another.\n")
    assert [found.evidence for found in lessons_in(merged)] == [1, 1]


def test_a_reworded_lesson_takes_the_other_sides_evidence():
    [merged] = lessons_in(merge(LESSONS, lesson(1), lesson(1, text="Cut it."), lesson(1, 2)))
    assert (merged.text, merged.evidence) == ("Cut it.", 1)


def test_a_pruned_lesson_keeps_only_evidence_that_the_pruner_never_saw():
    [merged] = lessons_in(merge(LESSONS, lesson(1, 2), "## Lessons\n", lesson(1, 2, 3)))
    assert merged.evidence == 0.5


def test_facts_merge_by_predicate_and_the_later_value_stands():
    base = "- **port**: 80 <!-- set=2026-01-01T00:00:00Z -->\n"
    ours = "- **port**: 82 <!-- set=2026-01-03T00:00:00Z -->\n- **host**: a\n"
    theirs = "- **port**: 81 <!-- set=2026-01-02T00:00:00Z -->\n  - note: of 81\n- **user**: b\n"
    port, *others = map(read_fact, outline(merge(FACTS, base, ours, theirs)))
    assert (port.value.text, port.details) == ("82", ())
    assert [rival.text for rival in port.rivals] == ["81"]
    assert {fact.predicate for fact in others} == {"host", "user"}


LINES = st.sampled_from(
    [
        *("", "# T", "## A", "## 10:00", "### B", "- a", "- b", "  - c", "text", "    deep", "```"),
        *("- **p**: 1", "- **p**: 2", "- x <!-- ev=2 -->", "- y <!-- note=n -->", "<!-- key=k -->"),
    ]
)
BODIES = st.lists(LINES, max_size=12).map(lambda lines: "".join(f"{line}\n" for line in lines))


@given(BODIES)
def test_an_outline_renders_to_its_body(body):
    assert render(outline(body)).rstrip("\n") == body.rstrip("\n")


@st.composite
def edits(draw, base, name):
    lines, tokens = base.splitlines(keepends=True), []
    for number in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(lines)))
        shape = draw(st.sampled_from(["{}", "- {}", "## {}", "  {}", None]))
        if shape:
            tokens.append(f"{name}{number}")
            lines.insert(at, shape.format(tokens[-1]) + "\n")
        else:
            lines[at : at + 1] = draw(st.lists(LINES.map("{}\n".format), max_size=2))
    body = "".join(lines)
    return body, [token for token in tokens if token in body]


@given(st.sampled_from(PATHS), BODIES, st.data())
def test_any_added_line_is_there_once(path, base, data):
    ours, our_tokens = data.draw(edits(base, "ours"))
    theirs, their_tokens = data.draw(edits(base, "theirs"))
    merged = merge(path, base, ours, theirs)
    assert [merged.count(token) for token in our_tokens + their_tokens] == [1] * len(
        our_tokens + their_tokens
    )


@given(st.sampled_from(PATHS), BODIES, st.data())
def test_a_distant_addition_leaves_the_other_sides_lines_as_they_are(path, base, data):
    ours, _ = data.draw(edits(base, "ours"))
    merged = merge(path, f"top\n{base}", f"top\n{ours}", f"first\ntop\n{base}")
    assert sorted(merged.split()) == sorted(["first", "top", *ours.split()])


class History:
    """Versions of one file, merged as git does: several merge bases are merged first."""

    def __init__(self, path):
        self.path, self.ids = path, itertools.count(1)
        self.texts, self.ancestors = {0: ""}, {0: {0}}

    def commit(self, text, *parents):
        new = next(self.ids)
        self.texts[new] = text
        self.ancestors[new] = {new}.union(*(self.ancestors[parent] for parent in parents))
        return new

    def merge(self, ours, theirs):
        common = self.ancestors[ours] & self.ancestors[theirs]
        bases = common.difference(*(self.ancestors[other] - {other} for other in common))
        base = functools.reduce(self.merge, sorted(bases))
        texts = (self.texts[version] for version in (base, ours, theirs))
        return self.commit(merge(self.path, *texts), ours, theirs)


SHAPES = ["{}\n", "\n{}\n", "- {}\n", "- {}\n  same\n", "\n## {}\n\nsame\n", "\n### {}\n"]
SHAPES += ["\n## Log\n- {}\n", "\n## 10:00\n{}\nsame\n", "\n```\n{}\nsame\n```\n"]
STEPS = st.tuples(st.integers(0, 2), st.sampled_from([*SHAPES, "prune"]) | st.integers(1, 6))


@given(st.sampled_from([DAILY, JOURNAL, "MEMORY.md"]), st.lists(STEPS, min_size=8, max_size=30))
def test_three_machines_merging_criss_cross_keep_each_line_once(path, steps):
    history, heads, published, pruned, tokens = History(path), [0, 0, 0], [0] * 6, set(), []
    for machine, step in steps:
        text = history.texts[heads[machine]]
        if isinstance(step, int):
            heads[machine] = history.merge(heads[machine], published[-step])
        elif step != "prune":
            tokens.append(f"<{len(tokens)}>")
            text = (text or "# Title\n") + step.format(tokens[-1])
            heads[machine] = history.commit(text, heads[machine])
        elif gone := next((node.line for node in leaves(text) if "<" in node.line), None):
            pruned.add(gone.strip("-# \n"))
            heads[machine] = history.commit(text.replace(gone, ""), heads[machine])
        published.append(heads[machine])
    final = history.texts[functools.reduce(history.merge, heads)]
    assert {token: final.count(token) for token in tokens} == {
        token: int(token not in pruned) for token in tokens
    }


def leaves(text):
    entries = [node for top in outline(text) for node in top.walk()]
    code = {id(line) for node in entries if node.opens_code for line in node.children}
    return [node for node in entries if not (node.children or node.level or id(node) in code)]
