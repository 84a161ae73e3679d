import shutil
from pathlib import Path

import pytest

from gitmem import KnowledgeBase
from tests.bases import gitmem_json, hits

SAMPLE = Path(__file__).parents[1] / "sample-kb"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with KnowledgeBase.init(shutil.copytree(SAMPLE, tmp_path_factory.mktemp("a") / "kb")) as kb:
        yield kb


def test_check_finds_nothing(sample):
    assert gitmem_json(sample.root, "check")["problems"] == []


def test_search_finds_the_runbook_and_only_the_current_decision(sample):
    assert hits(sample, "how do we deploy")[0] == "runbooks/deploy.md"
    decisions = hits(sample, "ticket queue", folder="decisions")
    assert decisions[0] == "decisions/0002-postgres-queue.md"
    assert "decisions/0001-redis-queue.md" not in decisions


def test_each_memory_feature_has_something_to_show(sample):
    day, inbox = sample.today("2026-12-01"), sample.inbox.ls()
    assert (len(day.due), len(day.projects), inbox.eligible, inbox.problems) == (1, 1, 1, [])
    assert [lesson.provisional for lesson in sample.lessons.ls().lessons] == [False, True]
    assert sample.fact.ls().facts and sample.pinned.ls().pinned and sample.journal.ls().entries
    assert sample.ls("episodes").pages and sample.ls("knowledge", status="expired").pages
