from gitmem.config.memory import JournalSettings
from gitmem.features.journal import journal_entries, plan_journal_entry, plan_rollup
from gitmem.model.layout import JOURNAL
from tests.plans.folder import NOW, Folder


def add(folder, text, author="ada", **options):
    return folder.apply(plan_journal_entry(folder, text, author, NOW, **options))


def titles(folder):
    return [entry.title for entry in journal_entries(folder)]


def test_entries_are_dated_sections():
    folder = Folder()
    add(folder, "One.")
    add(folder, "Two.", title="Deploy")
    add(folder, "Three.", title="Weekly 2026-W23")
    add(folder, "## Monthly 2026-06\nFour.")
    assert folder.text(JOURNAL) == (
        "# Journal\n\n## 2026-06-07 10:00 (ada)\n\nOne.\n\n## 2026-06-07 10:00 Deploy (ada)\n\n"
        "Two.\n\n## Weekly 2026-W23\n\nThree.\n\n## Monthly 2026-06\n\nFour.\n"
    )


def test_an_entry_only_adds_bytes():
    old = "# J\r\n\r\n## Old\r\n```\r\nleft open".encode("utf-16")
    folder = Folder({JOURNAL: old})
    add(folder, "New.")
    assert folder[JOURNAL].startswith(old) and len(titles(folder)) == 2


def test_a_key_makes_a_retry_harmless_for_its_author_alone():
    folder = Folder()
    assert add(folder, "One.", key="k") and not add(folder, "One.", key="k")
    assert add(folder, "One.", author="bo", key="k")


def test_text_cannot_forge_an_entry_and_code_is_left_alone():
    folder = Folder()
    add(folder, "## Weekly 2026-W23\n### Fine\n```sh\n# comment\n```\n~~~\nopen", title="a\n## b")
    add(folder, "Next.")
    assert len(titles(folder)) == 2
    assert "\n### Fine\n```sh\n# comment\n```\n" in folder.text(JOURNAL)


def test_the_rollup_keeps_the_last_of_each_and_the_newest_12_and_24():
    weeks = [f"Weekly 2026-W{week:02}" for week in range(13, 0, -1)]
    months = [f"Monthly {2020 + n // 12}-{n % 12 + 1:02}" for n in range(25)]
    kept = ["2019-01-01 daily", "Weekly thoughts", *weeks[1:12], *months[1:]]
    body = "".join(f"## {title}\n\nfirst\n\n" for title in [weeks[0], weeks[12], months[0], *kept])
    folder = Folder({JOURNAL: f"# J\n\n{body}## {weeks[0]}\n\nsecond\n"})
    assert folder.apply(plan_rollup(folder, JournalSettings())) == [weeks[0], weeks[12], months[0]]
    assert titles(folder) == [*kept, weeks[0]]
    assert folder.text(JOURNAL).endswith("second\n")
    assert not plan_rollup(folder, JournalSettings())[0].files
