from pathlib import Path

import pytest
import yaml

from gitmem.model.events import both_ends
from gitmem.model.private_text import without_private
from gitmem.model.wishes import Wish, wishes_in

WORDINGS = yaml.safe_load(Path(__file__).with_name("wordings.yaml").read_text())
HELD_OUT = WORDINGS["held_out"].items()


def test_the_wordings_that_were_tuned_on_are_read_as_labelled():
    assert [text for text in WORDINGS["tuning"]["keep"] if not wishes_in(text)] == []
    assert [text for text in WORDINGS["tuning"]["pass"] if wishes_in(text)] == []


def test_the_figures_in_the_manual_hold_on_the_wordings_that_were_held_out():
    found = {label: sum(bool(wishes_in(text)) for text in texts) for label, texts in HELD_OUT}
    assert found["keep"] >= 38
    assert found["pass"] <= 1


@pytest.mark.parametrize(
    ("prompt", "wishes"),
    [
        (
            "Remember that staging is on port 5433.",
            [Wish("staging is on port 5433.", False, False)],
        ),
        ("ok, remember that I like tabs", [Wish("I like tabs", True, False)]),
        ("Fix it. From now on, use `uv`.", [Wish("From now on, use `uv`.", True, False)]),
        ("Always use uv in all projects", [Wish("Always use uv in all projects", True, True)]),
        ("\ufeffNever push to main.\r\n", [Wish("Never push to main.", True, False)]),
        (
            "From now on:\n- use pnpm\n- be brief",
            [Wish("use pnpm", True, False), Wish("be brief", True, False)],
        ),
        (
            "Never push to main\nunless I ask for it.",
            [Wish("Never push to main unless I ask for it.", True, False)],
        ),
    ],
)
def test_the_words_are_the_authors_own(prompt, wishes):
    assert wishes_in(prompt) == wishes


@pytest.mark.parametrize(
    "around",
    [
        "```\n{}\n```",
        "what is wrong?\n~~~text\n{}",
        "> {}",
        'She keeps on about "{}" all day',
        "Bob said: {}",
        "<tool_result>\n{}\n</tool_result>",
        "why?\n12:00:01 INFO up\n{}\n12:00:02 ERROR down",
        "Traceback (most recent call last):\n  File x\n{}",
        "$ cat NOTES\n{}",
        "Look at the output:\n\n{}",
        "<private>{}</private>",
        "    {}\nis in the docs",
    ],
)
def test_no_wording_counts_in_a_paste_a_quotation_or_a_tools_output(around):
    lines = [text for text in WORDINGS["tuning"]["keep"] if not {"\n", '"'} & set(text)]
    assert [line for line in lines if wishes_in(around.format(line))] == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a<private>x</private>b<PRIVATE>y</Private>c", "abc"),
        ("a<private>x<private>y</private>z</private>b", "ab"),
        ("a<private>x", "a"),
        ("x</private>b", "b"),
    ],
)
def test_private_parts_are_left_out(text, kept):
    assert without_private(text) == kept


def test_cutting_a_long_prompt_does_not_uncover_a_private_part():
    prompt = "a " * 50_000 + "<private>" + "hidden " * 50_000
    assert "hidden" not in both_ends(prompt)
