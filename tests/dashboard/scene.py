"""The sample base, with something waiting in every queue. It is what the screenshot shows."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gitmem import KnowledgeBase
from gitmem.internal import Internal
from gitmem.model import events
from gitmem.model.events import Event
from tests.bases import FakeClock, save
from tests.programs import git

SAMPLE = Path(__file__).parents[2] / "sample-kb"
SKIFF = "acme/skiff"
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
        _learn(kb, clock)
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


def working(kb, agent, person, client, project=SKIFF):
    """An agent on its person's machine."""
    theirs = Internal(kb.acting_as(f"agent:{agent}", project=project)).from_elsewhere(person)
    return Internal(theirs).through(client)


def converse(kb, name, *prompts, client="claude-code", project=SKIFF):
    """A conversation of ada's on this machine, through the hooks. Gives what each turn got."""
    known = {"conversation": name, "actor": "agent:ada", "client": client, "project": project}
    turns = [
        Event(events.START, **known),
        *(Event(events.PROMPT, prompt=p, **known) for p in prompts),
    ]
    return [Internal(kb).answer(turn).context for turn in turns]


def _learn(kb, clock):
    ada, bo = working(kb, "ada", "mara", "claude-code"), working(kb, "bo", "jon", "codex")
    kiosk = working(kb, "bo", "jon", "codex", "acme/kiosk")
    clock.advance(minutes=26)
    kiosk.remember("The kiosk's staging build is flashed from a USB stick, and has no rollback.")
    clock.advance(minutes=83)
    bo.remember("The staging gateway listens on port 8080.")
    clock.advance(minutes=47)
    ada.remember("Refunds over 200 euros need a second approval, also in tests.")
    clock.time = datetime.now(UTC) - timedelta(hours=2)
    converse(kb, "kiosk-1", "how is the kiosk flashed?", client="codex", project="acme/kiosk")
    steps = [
        lambda: bo.fact.set("payments", "provider", "timeout", "30 seconds"),
        lambda: ada.remember("Run `make fixtures` before the booking tests.", rule=True),
        lambda: bo.remember("The seat map test is flaky when two sailings share a minute."),
        lambda: ada.remember("The staging gateway listens on port 8443."),
        lambda: converse(kb, "skiff-1", "why is the seat map test flaky?", "thanks"),
        lambda: converse(kb, "skiff-2", "how do we roll back the staging build?"),
    ]
    for step in steps:
        clock.advance(minutes=17)
        step()


def _propose(kb):
    ada, bo = kb.acting_as("agent:ada", thread="release-42"), kb.acting_as("agent:bo")
    replace(ada, DEPLOY, "If errors pass 1%", "If errors or timeouts pass 0.5%", "Roll back sooner")
    text = "# Webhook retries\n\nThe payment provider repeats a webhook for up to three days.\n"
    bo.memoize("knowledge/architecture/webhook-retries.md", text)
