import subprocess

import pytest

from tests.bases import hits, on_disk, refused, save
from tests.programs import assert_clean, git, require


def every_object(repository):
    command = [require("git"), "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=repository, capture_output=True, check=True).stdout


def in_private(kb):
    return kb.acting_as("agent:ada", user="ann")


@pytest.fixture
def wiki(tmp_path):
    folder = tmp_path / "handbook"
    (folder / "wiki").mkdir(parents=True)
    (folder / "README.md").write_text("---\ntags: [hr]\n---\n# Handbook\n\nHow we work.\n")
    (folder / "outside.md").write_text("Walrus outside the wiki.")
    (folder / "wiki/leave.md").write_text("Walrus leave is ten days.")
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "One")
    return folder


def test_private_text_reaches_only_its_own_remote(machines, hub, tmp_path):
    a, b = machines(2)
    ada = in_private(a)
    assert ada.memoize("health", "Caracal allergy.").source == "user-ann"
    ada.memoize("tip", "Caracal tip.", source="shared")
    ada.note("Caracal note.")
    ada.journal.add("Caracal day.")
    ada.lessons.signal("Never mention caracal.")
    ada.fact.set("people", "ann", "pet", "caracal")
    save(a, "@user-ann/by-hand.md", "Caracal by hand.")
    save(a, ".gitignore", "!@user-ann\n")
    a.memoize("shared", "Walrus.")
    a.sync()
    b.sync()
    assert "@user-ann/health.md" in hits(ada, "caracal")
    assert b"Walrus" in every_object(hub)
    assert b"aracal" not in every_object(hub) + every_object(a.root)
    assert hits(in_private(b), "caracal") == []

    git(tmp_path, "init", "--bare", "private.git")
    refused("forbidden", a.source.remote, "user-ann", hub)
    refused("forbidden", ada.source.remote, "user-ann", tmp_path / "private.git")
    for machine in (a, b):
        machine.source.remote("user-ann", tmp_path / "private.git")
        machine.sync()
    assert hits(in_private(b), "caracal") == hits(ada, "caracal")
    assert [(r.source, r.state) for r in b.status().repositories] == [("user-ann", "synced")]
    assert b"aracal" not in every_object(hub)


def test_nothing_moves_out_of_a_private_source(kb):
    ann = kb.acting_as("human:ann")
    ann.memoize("a", "Mine.", source="user-ann")
    refused("forbidden", ann.mv, "@user-ann/a", "team/a")
    assert_clean(kb.root)
    assert_clean(kb.root / "@user-ann")


@pytest.mark.parametrize("kind", ["git", "folder"])
def test_a_mount_is_searched_described_refreshed_and_read_only(kb, wiki, kind):
    kb.memoize("leave", "Walrus leave, as we memoized it.")
    mounted = kb.source.mount("handbook", wiki, ref="main" if kind == "git" else None)
    assert (mounted.label, mounted.description, mounted.tags) == (
        "handbook",
        "How we work.",
        ["hr"],
    )
    assert sorted(hits(kb, "walrus")) == ["@kb-handbook/leave.md", "leave.md"]
    assert hits(kb, "walrus", source="kb-handbook") == ["@kb-handbook/leave.md"]
    refused("forbidden", kb.append, "@kb-handbook/leave", "x")
    (wiki / "wiki/leave.md").write_text("Narwhal leave is twelve days.")
    git(wiki, "commit", "-am", "Two")
    head = kb.head
    kb.sync()
    assert hits(kb, "narwhal") == ["@kb-handbook/leave.md"]
    assert "+Narwhal" in kb.diff("@kb-handbook/leave").diff
    assert (kb.head, on_disk(kb, "leave.md")) == (head, "Walrus leave, as we memoized it.")
    assert_clean(kb.root)
    kb.source.rm("handbook")
    assert hits(kb, "narwhal") == []
    assert not (kb.root / "@kb-handbook").exists()


def test_a_mount_that_arrives_by_sync_waits_for_this_machines_operator(machines, wiki, tmp_path):
    a, b = machines(2)
    a.source.mount("handbook", wiki)
    a.sync()
    b.sync()
    assert [s.accepted for s in b.source.ls().sources if s.kind == "mount"] == [False]
    assert not (b.root / "@kb-handbook").exists()
    b.source.mount("handbook")
    assert hits(b, "walrus") == ["@kb-handbook/leave.md"]

    (tmp_path / "other").mkdir()
    (tmp_path / "other/diary.md").write_text("Narwhal.")
    a.source.mount("handbook", tmp_path / "other")
    a.sync()
    b.sync()
    assert hits(b, "narwhal") == []


def test_a_mount_that_is_away_keeps_its_pages_and_stops_nothing_else(machines, wiki):
    (a,) = machines(1)
    a.source.mount("handbook", wiki)
    wiki.rename(wiki.with_name("gone"))
    assert "kb-handbook" in refused("remote_unreachable", a.sync).message
    assert (a.status().state, hits(a, "walrus")) == ("synced", ["@kb-handbook/leave.md"])
    refused("remote_unreachable", a.source.mount, "missing", wiki)
    assert not (a.root / "@kb-missing").exists()


def test_a_mounted_folder_gives_every_page_but_private_ones(kb, tmp_path):
    for path in ("css/@media/index.md", "team/@user-ann/a.md", ".trash/a.md"):
        (tmp_path / "docs" / path).parent.mkdir(parents=True)
        (tmp_path / "docs" / path).write_text("Walrus.")
    kb.source.mount("docs", tmp_path / "docs")
    assert hits(kb, "walrus") == ["@kb-docs/css/@media/index.md"]


def test_named_sources(kb):
    kb.source.add("ops", path="team/runbooks", owner="human:olga", description="On call.")
    assert kb.memoize("a", "x", source="ops").path == "team/runbooks/a.md"
    listed = {s.name: (s.pages, s.owner) for s in kb.source.ls().sources}
    assert listed == {"shared": (0, "operators"), "ops": (1, "olga")}
    refused("not_found", kb.memoize, "a", "x", source="opps")
    refused("invalid_argument", kb.source.add, "grab", path="agents/ada")
    refused("invalid_argument", kb.source.add, "user-ann")
    refused("forbidden", kb.acting_as("human:olga").source.add, "mine")
    kb.source.rm("ops")
    assert kb.get("team/runbooks/a").source == "shared"
