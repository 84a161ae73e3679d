"""Whatever a member does in their folder, sync goes through, and takes only what they may write."""

import contextlib
import random

import pytest

from gitmem import GitmemError, KnowledgeBase
from tests.bases import save
from tests.programs import LONG, git, run_git
from tests.serving import served

GUARDED = ("runbooks/a.md", "runbooks/b.md", "public/a.md", "pinned.md", "agents/bo/a.md")
OPEN = ("a.md", "b.md", "design/a.md", "agents/ann/a.md", "memory/a.md", "journal/agent.md")
NEVER_HERS = ("runbooks", "public", "pinned.md", "agents/bo", "gitmem.yaml")


def step(chance, kb, agent, word):
    """One thing that a person, an editor, git or an agent might do. Many are refused."""
    path, other = chance.sample(GUARDED + OPEN, 2)
    file = kb.root / path
    old = file.read_text() if file.exists() else ""
    writer = chance.choice([kb, kb.acting_as(agent, thread="t")])

    def move_by_hand():
        (kb.root / other).parent.mkdir(parents=True, exist_ok=True)
        file.replace(kb.root / other)

    def plain_commit():
        git(kb.root, "add", "-A")
        run_git(kb.root, "commit", "-m", word)

    def settle():
        for proposal in kb.proposal.ls().proposals[:1]:
            chance.choice([kb.proposal.approve, kb.proposal.reject])(proposal.id)

    def resolve():
        for conflict in kb.conflicts().conflicts[:1]:
            kb.resolve(conflict.path, keep=chance.choice(["copy", "both"]))

    actions = [
        lambda: save(kb, path, f"{old}\n{word}\n"),
        lambda: save(
            kb, path, f"---\ntrust: {chance.choice(['human', 'external'])}\n---\n{word}\n"
        ),
        lambda: save(kb, path, f"---\nsupersedes: {other}\n---\n{word}\n"),
        lambda: save(kb, "gitmem.yaml", (kb.root / "gitmem.yaml").read_text() + f"# {word}\n"),
        file.unlink,
        move_by_hand,
        plain_commit,
        settle,
        resolve,
        kb.commit,
        lambda: writer.memoize(path, word, replace=True),
        lambda: writer.append(path, word),
        lambda: writer.mv(path, other),
        lambda: writer.rm(path),
        lambda: writer.journal.add(word),
        lambda: writer.note(word),
        lambda: writer.fact.set("default", "port", "is", word),
        lambda: writer.remember(f"Always use {word}."),
        lambda: writer.forget(path),
    ]
    with contextlib.suppress(GitmemError, FileNotFoundError):
        chance.choice(actions)()


@pytest.mark.parametrize("seed", range(40 if LONG else 1))
def test_a_members_sync_never_wedges(kb, tmp_path, seed):
    chance = random.Random(seed)
    kb.source.add("runbooks", owner="olga")
    kb.source.add("design", owner="ann")
    for path in GUARDED + OPEN:
        save(kb, path, f"# {path}\n\nThe first line of {path}.\n\nAnother.\n")
    kb.commit()
    token = kb.token.create("ann", "member", git=True).token
    with served(kb) as server, KnowledgeBase.clone(server.git_url(token), tmp_path / "ann") as ann:
        for turn in range(8):
            for number in range(chance.randint(2, 8)):
                step(chance, ann, "agent:ann", f"ann{turn}x{number}")
            for number in range(chance.randint(0, 3)):
                step(chance, kb, "agent:bo", f"olga{turn}x{number}")
            before = kb.commit().commit
            has_grant = bool(git(kb.root, "ls-files", "proposals/grants"))
            assert ann.sync().state == "synced"
            assert ann.head == kb.head
            changed = git(kb.root, "diff", "--name-only", before, "HEAD", "--", *NEVER_HERS)
            assert has_grant or not changed
