"""The sample base, with something waiting in every queue. It is what the screenshot shows."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gitmem import KnowledgeBase
from tests.bases import FakeClock, save
from tests.programs import git

SAMPLE = Path(__file__).parents[2] / "sample-kb"
DEPLOY = "runbooks/deploy.md"
WORKER = "services/ticket-worker.md"


def replace(kb, path, old, new, message=""):
    text = kb.get(path).text
    assert old in text
    return kb.edit(path, text.replace(old, new), message=message)


def clash(kb, other, path, old, ours, theirs):
    """Two machines change the same words, and sync."""
    kb.sync()
    other.sync()
    replace(other, path, old, theirs)
    replace(kb, path, old, ours)
    other.sync()
    kb.sync()


def stage(folder):
    """Makes the base in `folder/skiff`, with a hub and a second machine beside it."""
    root, clock = folder / "skiff", FakeClock()
    clock.time = datetime.now(UTC) - timedelta(days=26)
    shutil.copytree(SAMPLE, root)
    git(folder, "init", "--bare", "hub.git")
    with KnowledgeBase.init(root, clock=clock) as kb:
        kb.remote(folder / "hub.git")
        _work(kb, clock)
        clock.time = datetime.now(UTC)
        kb.sync()
        with KnowledgeBase.clone(folder / "hub.git", folder / "laptop", actor="operator:jon") as b:
            clash(kb, b, WORKER, "tried five times", "tried eight times", "retried three times")
        _propose(kb)
        save(kb, "team/rota.md", "---\ntitle: Rota: winter\n---\nMara is on call in December.\n")
        kb.commit()
        save(kb, "services/keys.md", f"token: ghp_{'x7Kq9Zr2Lm4Vb8Nc1Td6Wy3Hs5Jf0Ga'}uEpRo\n")
    return root


def _work(kb, clock):
    mara, ada, bo = map(kb.acting_as, ("human:mara", "agent:ada", "agent:bo"))
    for day in range(25):
        clock.advance(days=1)
        for turn in range(day * 7 % 5):
            agent = (ada, bo, ada)[(day + turn) % 3]
            agent.memoize("scratch", f"Checked sailing {day}-{turn}.\n", replace=True)
        if day == 18:
            replace(mara, DEPLOY, "10:00 and 15:00", "09:30 and 14:00", "Deploy before the rush")
    ada.note("The ticket queue must be drained before a failover.", title="Drain before failover")
    replace(mara, DEPLOY, "about two minutes", "up to five minutes", "Draining takes longer now")


def _propose(kb):
    ada, bo = kb.acting_as("agent:ada", thread="release-42"), kb.acting_as("agent:bo")
    replace(ada, DEPLOY, "If errors pass 1%", "If errors or timeouts pass 0.5%", "Roll back sooner")
    text = "# Webhook retries\n\nThe payment provider repeats a webhook for up to three days.\n"
    bo.memoize("knowledge/architecture/webhook-retries.md", text)
