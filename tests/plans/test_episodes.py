import pytest

from gitmem.config.memory import EpisodeSettings
from gitmem.features.episodes import Report, distrusted, plan_episode
from tests.plans.folder import NOW, Folder

TOKEN = "ghp_" + "x7Qm2LkP9vRt4WnB8sYc3HdF6jZa1GeU5oNi"


def record(*args, **fields):
    folder = Folder()
    [path] = folder.apply(plan_episode(Report(*args, **fields), "system", EpisodeSettings(), NOW))
    return folder.page(path)


@pytest.mark.parametrize(
    ("outcome", "importance"), [("success", 0.6), ("partial", 0.75), ("failed", 0.85)]
)
def test_an_episode_is_a_page_of_its_month(outcome, importance):
    given = {"work_item": "W-1", "agent": "ada", "project": "kiln", "pr": "7", "failure_class": "x"}
    page = record(outcome, "It ran.", **given)
    assert page.path.startswith("episodes/2026-06/2026-06-07-ada-w-1-")
    assert page.meta.items() >= {**given, "outcome": outcome, "importance": importance}.items()


def test_it_keeps_20_files_20_tests_and_4000_characters():
    names = [str(number) for number in range(30)]
    body = record("failed", "§" * 5000, "W", files=names, tests=names).body
    assert (body.count("§"), body.count("- `")) == (4000, 40)


def test_secrets_are_redacted_everywhere_and_before_the_cut():
    page = record("failed", f"{'x' * 3980} {TOKEN}", TOKEN, pr=TOKEN, files=[TOKEN])
    assert TOKEN[:10].lower() not in (page.path + page.text.content).lower().replace("-", "_")


def test_which_reports_are_skipped():
    assert (
        distrusted(True, "n", "n") and distrusted(False, "é", "n") and distrusted(False, None, "n")
    )
    assert not distrusted(False, "n", "n") and not distrusted(False, None, None)
