import pytest

from gitmem.errors import GitmemError
from gitmem.features.pinned import (
    PinnedItem,
    plan_pinned_add,
    plan_pinned_rm,
    plan_pinned_update,
    read_pinned,
)
from tests.plans.folder import Folder


def test_add_update_and_remove_leave_the_rest_alone():
    written = "# Ours\n\nIntro.\n\n## By hand\nText.\n"
    folder = Folder({"pinned.md": written})
    folder.apply(plan_pinned_add(folder, "Freeze", "No deploys.", "critical"))
    folder.apply(plan_pinned_add(folder, "Last", "One."))
    folder.apply(plan_pinned_update(folder, "freeze", new_title="Thaw", text=None, level="warning"))
    assert read_pinned(folder) == [
        PinnedItem("By hand", "Text.", "info"),
        PinnedItem("Thaw", "No deploys.", "warning"),
        PinnedItem("Last", "One.", "info"),
    ]
    for title in ("Thaw", "Last"):
        folder.apply(plan_pinned_rm(folder, title))
    assert folder.text("pinned.md") == written


@pytest.mark.parametrize("title", ["🔴 a", "a\n### b", "a ##", "C#", "<!-- a -->"])
def test_any_title_and_text_make_one_item_that_can_be_removed(title):
    folder = Folder()
    folder.apply(plan_pinned_add(folder, title, "### Forged\n```"))
    [item] = read_pinned(folder)
    assert item.level == "info"
    assert plan_pinned_rm(folder, title).files == plan_pinned_rm(folder, item.title).files


def test_a_title_is_used_once():
    folder = Folder()
    folder.apply(plan_pinned_add(folder, "A", "One."))
    assert not plan_pinned_add(folder, "A", "One.").files
    with pytest.raises(GitmemError, match="already pinned"):
        plan_pinned_add(folder, "a", "Two.")
    with pytest.raises(GitmemError, match="nothing is pinned") as refusal:
        plan_pinned_rm(folder, "B")
    assert "'A'" in refusal.value.hint
