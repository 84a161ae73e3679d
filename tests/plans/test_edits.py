import pytest

from gitmem.errors import GitmemError
from gitmem.features.sections import (
    UnknownSectionError,
    append_to_section,
    clear_before,
    replace_section,
)

LOG = "- [2026-06-01 09:00:00] a\n  more\n- undated\n- 2026-06-02 10:00 b\n"
START, END = "# Page\n\n## Agent Log\n", "\n## Other\n```\n## Code\n```\n- 2026-01-01 z"
BODY = f"{START}\n{LOG}{END}"


def test_append():
    assert append_to_section(BODY, "agent_log", "- c") == f"{START}\n{LOG}- c\n{END}"
    assert append_to_section(BODY, "Agent Log", "Text") == f"{START}\n{LOG}\nText\n{END}"
    assert append_to_section("## A", "a", "- c") == "## A\n\n- c\n"


def test_append_can_keep_only_the_last_bullets():
    expected = f"{START}\n- 2026-06-02 10:00 b\n- c\n{END}"
    assert append_to_section(BODY, "agent_log", "- c", max_entries=2) == expected


def test_replace_and_clear():
    assert replace_section(BODY, "agent_log", "New") == f"{START}\nNew\n{END}"
    assert replace_section(BODY, "agent_log", "") == START + END


@pytest.mark.parametrize(
    ("cutoff", "left"),
    [
        ("2026-06-01 08:59:59", LOG),
        ("2026-06-01 09:00:00", "- undated\n- 2026-06-02 10:00 b\n"),
        ("2026-06-02", "- undated\n"),
    ],
)
def test_clear_before_drops_bullets_stamped_at_or_before_the_cutoff(cutoff, left):
    assert clear_before(BODY, "agent_log", cutoff) == f"{START}\n{left}{END}"


def test_refusals():
    with pytest.raises(UnknownSectionError) as refusal:
        replace_section(BODY, "code", "")
    assert refusal.value.available == ["agent_log", "other"]
    with pytest.raises(GitmemError, match="not a date"):
        clear_before(BODY, "other", "soon")
