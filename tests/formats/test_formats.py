"""What a released version stored opens, whole, in this one."""

import json
import tarfile
from pathlib import Path

import pytest

from gitmem import KnowledgeBase
from gitmem.config.settings import FORMAT
from tests.bases import FakeClock, hits
from tests.formats.make import answers
from tests.programs import assert_clean
from tests.serving import ok, served


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="tar")
    record = json.loads((tmp_path / "answers.json").read_text())
    with KnowledgeBase.open(tmp_path / "base", clock=FakeClock(record.pop("time"))) as kb:
        yield kb, "".join(record.pop("token")), record


def trimmed(now, then):
    """`now`, without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: trimmed(now[key], then[key]) for key in now.keys() & then.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(trimmed, now, then))
    return now


def test_everything_reads_as_it_did(stored):
    kb, _, record = stored
    assert trimmed(answers(kb), record) == record
    assert hits(kb, "which port?")[0] in ("ports/new.md", "facts/ops/api.md")
    assert hits(kb, "leave") == ["@kb-handbook/leave.md"]
    assert (kb.status().ahead, kb.status().uncommitted) == (1, ["unsaved.md"])


def test_work_goes_on_from_where_it_was(stored):
    kb, _, _ = stored
    ada = kb.acting_as("agent:ada", thread="t1")
    assert ada.memoize("granted", "x", source="runbooks").changed
    assert not ada.journal.add("A quiet day.", key="j1").changed
    assert not kb.append("memory/2026-06-02", "- Rotated the keys.", key="k1").changed
    assert kb.proposal.approve(kb.proposal.ls().proposals[0].id).path == "second.md"
    assert kb.lessons.fold().signals == 1
    assert kb.restore("gone").changed
    assert kb.resolve("clash", keep="both").changed
    assert kb.commit().paths == ["unsaved.md"]
    assert_clean(kb.root)


def test_a_stored_token_still_opens_the_server(stored):
    kb, token, _ = stored
    # The stored remotes and model are examples, which nothing may try to reach.
    kb.remote(unset=True)
    kb.source.remote("user-ann", unset=True)
    kb.source.rm("handbook")
    kb.config("jobs.enabled", False)
    with served(kb) as server:
        client = server.bearing(token, {"X-Gitmem-User": "ann"})
        assert "nuts" in ok(client.get("/api/pages/@user-ann/health.md"))["text"]
