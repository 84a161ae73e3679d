from datetime import date, timedelta

import pytest

from gitmem.config.memory import SweepSettings
from gitmem.features.inbox.sweep import plan_sweep
from gitmem.model import frontmatter
from tests.plans.folder import NOW, Folder

MONDAY = date(2026, 6, 1)


def sweep(folder, today=MONDAY, **options):
    swept = folder.apply(plan_sweep(folder, SweepSettings(), today, **options))
    return {page.path: page.reason for page in swept}


def page(text, day=MONDAY, **meta):
    return frontmatter.compose({"date": str(day), **meta}, text)


@pytest.mark.parametrize(
    ("category", "days"), [("project-notes", 21), ("build-reports", 14), ("reviews", 30)]
)
def test_notes_expire_by_their_authored_date(category, days):
    path = f"knowledge/{category}/2026-06-01-ada-x.md"
    folder = Folder({path: "Text\r\n"})
    assert sweep(folder, MONDAY + timedelta(days=days)) == {}
    assert sweep(folder, MONDAY + timedelta(days=days + 1)) == {path: "expired"}
    assert folder.page(path).meta["status"] == "expired"
    assert folder.text(path).endswith("---\r\nText\r\n")


def test_what_is_exempt():
    folder = Folder()
    folder["knowledge/reviews/pinned.md"] = page("A", trust="human", importance=1)
    folder["knowledge/reviews/undated.md"] = "B"
    folder["knowledge/reviews/broken.md"] = "---\ndate: 2026-01-01\na: b: c\n---\nC"
    folder["knowledge/conventions/old.md"] = page("D")
    folder["knowledge/agents/ada.md"] = folder["knowledge/agents/bo.md"] = page("E")
    assert sweep(folder, date(2030, 1, 1)) == {}


def test_a_restored_page_is_not_swept_again():
    path = "knowledge/reviews/a.md"
    folder = Folder({path: page("A")})
    sweep(folder, date(2030, 1, 1))
    folder[path] = frontmatter.update(folder[path], {"status": None})
    assert sweep(folder, date(2030, 1, 1)) == {}


def test_of_exact_duplicates_the_most_trusted_and_then_the_newest_stays():
    folder = Folder()
    for name, day, trust in (("a", 1, "human"), ("b", 2, "human"), ("c", 3, "agent")):
        folder[f"knowledge/conventions/{name}.md"] = page("Same.", f"2026-06-0{day}", trust=trust)
    folder["knowledge/conventions/d.md"] = page("Same.", project="other")
    assert sweep(Folder(folder), inactive={"knowledge/conventions/b.md"}) == {
        "knowledge/conventions/c.md": "duplicate"
    }
    assert set(sweep(folder)) == {"knowledge/conventions/a.md", "knowledge/conventions/c.md"}


def test_pointers_that_look_alike_are_not_duplicates():
    folder = Folder()
    for rest in ("one", "two"):
        folder.note(f"Same start.\n\nThen {rest}.", title="Same")
    folder.consolidate()
    assert sweep(folder) == {}


def test_five_boilerplate_notes_of_a_week_become_one_table():
    folder = Folder()

    def report(number, days=0):
        folder.note("Green | all.", title=f"Build {number} passed", now=NOW + timedelta(days=days))
        folder.consolidate()
        return sweep(folder, NOW.date())

    assert [report(1), report(2, -6), report(3), report(4), report(5, 1)] == [{}] * 5
    assert list(report(6).values()) == ["rolled-up"] * 5
    assert list(report(7).values()) == ["rolled-up"]
    [table] = [path for path in folder if "rollup" in path]
    assert folder.page(table).title == "2026-W23: build N passed"
    assert folder.text(table).count("Green \\| all.") == 6
    assert sweep(folder, NOW.date() + timedelta(days=14)) == {}
    assert table in sweep(folder, NOW.date() + timedelta(days=15))


def test_notes_that_share_only_their_title_are_not_boilerplate():
    folder = Folder()
    for number, finding in enumerate(["Slow", "Leaky", "Unsafe", "Fine", "Untested"]):
        folder.note(finding, title=f"Review of PR {number}")
    folder.consolidate()
    assert sweep(folder) == {}
