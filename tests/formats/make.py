"""Writes the fixture for the current format: `python -m tests.formats.make`.

Run it once, when a format is new. The fixture of a released format is never made again.
"""

import json
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from gitmem import KnowledgeBase
from gitmem.config.catalogue import SPECS
from gitmem.config.settings import FORMAT
from gitmem.plain import plain
from tests.bases import FakeClock, save

HOST = "https://git.example.com/"
MACHINE_SETTINGS = {
    "model.command": "answer --briefly",
    "model.key": "not-a-real-key",
    "model.name": "small",
    "model.url": "https://models.example.com/v1",
    "semantic.model": "models/minilm",
    "server.hosts": ["memory.example.com"],
    "server.webhook_secret": "not-a-real-secret",
    "sync.interval": 7,
}


def write_pages(kb, clock):
    kb.memoize("ports/old", "The port is 80.\n", title="Port", tags=["ops"])
    clock.advance(days=1)
    kb.memoize("ports/new", "The port is 81. See [[tea]].\n", supersedes="ports/old")
    save(kb, "drinks.MD", "---\r\ntitle: Tea\r\n---\r\nOolong.\r\n".encode("utf-16"))
    save(kb, "template.md", "---\ncreated: {{date}}\n---\nNot valid YAML.\n")
    save(kb, "logo.png", b"\x89PNG\0")
    kb.commit()
    kb.mv("drinks", "tea")
    for path in ("wrong", "gone", "public/hours", "MEMORY", "memory/behavior"):
        kb.memoize(path, f"The page {path}.\n")
    kb.retract("wrong")
    kb.rm("gone")
    kb.append("memory/2026-06-02", "- Rotated the keys.", key="k1")
    kb.memoize(
        "plans/roadmap", "## Trip\n\n**Preparation Timeline:**\n- 2026-06-02 [notify]: book\n"
    )
    project = {"type": "project", "owner": "shared", "updated": "2026-06-02"}
    kb.memoize("plans/projects/move", "# Move\n", meta=project)


def write_memory(kb):
    ada = kb.acting_as("agent:ada", thread="t1")
    kb.config("episodes.enabled", True)
    kb.pinned.add("Freeze", "No deploys on Fridays.", level="warning")
    ada.memoize("tip", "Warm the cache.\n")
    ada.note("You must drain the queue.", title="Queue")
    kb.consolidate(force=True)
    ada.note("The disk is nearly full.", title="Disk")
    ada.journal.add("A quiet day.", key="j1")
    ada.episode.add("success", "Moved the queue.")
    ada.fact.set("ops", "api", "port", "81")
    ada.lessons.signal("Be brief.", via="explicit")
    kb.lessons.signal("Quote prices in euros.", via="corrected")
    kb.lessons.fold()
    kb.lessons.signal("Sign with a first name.", via="explicit")
    kb.source.add("runbooks", owner="olga")
    kb.proposal.approve(ada.memoize("first", "Approved.\n", source="runbooks").proposal)
    ada.memoize("second", "Waiting.\n", source="shared")
    kb.acting_as("agent:ada", user="ann").memoize("health", "Allergic to nuts.\n")


def write_machines(kb, scratch, clock):
    for name in ("hub", "ann"):
        subprocess.run(["git", "init", "-q", "--bare", scratch / f"{name}.git"], check=True)
    with KnowledgeBase.init(scratch / "handbook.git", clock=clock) as wiki:
        wiki.memoize("leave", "Leave is ten days.\n")
    kb.source.mount("handbook", HOST + "handbook.git")
    kb.source.remote("user-ann", HOST + "ann.git")
    kb.remote(HOST + "hub.git")
    kb.memoize("clash", "One.\n")
    kb.sync()
    with KnowledgeBase.clone(HOST + "hub.git", scratch / "other", clock=clock) as other:
        other.edit("clash", "Two.\n")
        other.sync()
    kb.edit("clash", "Three.\n")
    kb.sync()
    kb.memoize("unpushed", "Only here.\n")
    save(kb, "unsaved.md", "Not yet committed.\n")


def answers(kb):
    """What every later version has to say of this base too."""
    ada = kb.acting_as("agent:ada", user="ann")
    pages = {page.path: reader for reader in (kb, ada) for page in reader.ls().pages}
    return plain(
        {
            "pages": {path: reader.get(path) for path, reader in pages.items()},
            "history": kb.history(),
            "renamed": kb.history("tea"),
            "conflicts": kb.conflicts(),
            "proposals": kb.proposal.ls(),
            "sources": [(s.name, s.owner, s.pages, s.accepted) for s in ada.source.ls().sources],
            "remotes": [kb.remote(), kb.source.remote("user-ann")],
            "settings": {s.key: s.value for s in kb.settings() if s.origin != "default"},
            "tokens": kb.token.ls(),
            "memory": [kb.inbox.ls(), kb.lessons.ls(), kb.fact.ls(), kb.journal.ls()],
            "plans": [kb.pinned.ls(), kb.today()],
        }
    )


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    assert {key for key, spec in SPECS.items() if spec.machine} <= MACHINE_SETTINGS.keys()
    clock, scratch = FakeClock(), Path(tempfile.mkdtemp())
    (scratch / "config").write_text(f'[url "{scratch}/"]\n\tinsteadOf = {HOST}\n')
    os.environ["GIT_CONFIG_GLOBAL"] = str(scratch / "config")
    with KnowledgeBase.init(scratch / "base", clock=clock) as kb:
        write_pages(kb, clock)
        write_memory(kb)
        write_machines(kb, scratch, clock)
        for key, value in MACHINE_SETTINGS.items():
            kb.config(key, value, local=True)
        token = kb.token.create("ada", "agent", users=["ann"]).token
        # In halves, as a whole one is a secret that no base would commit.
        record = {"token": [token[:20], token[20:]], "time": clock().isoformat(), **answers(kb)}
    (scratch / "answers.json").write_text(json.dumps(record))
    with tarfile.open(Path(__file__).with_name(f"format-{FORMAT}.tar.xz"), "x:xz") as archive:
        for name in ("base", "answers.json"):
            archive.add(scratch / name, name, filter=anonymous)


if __name__ == "__main__":
    main()
