"""An action applies to what its caller was shown, and to nothing else."""

import shutil

import pytest

from gitmem.features.pages.writing import NewPage
from tests.bases import hits, on_disk, refused, save
from tests.programs import git

SECRET = f"ghp_{'x7Kq9Zr2Lm4Vb8Nc1Td6Wy3Hs5Jf0Ga'}uEpRo"
PORTS = "# Ports\n\nThe API is on 80.\n\nA line between.\n\nThe cache is on 6379.\n"


def test_no_action_on_a_page_takes_a_version_that_was_not_seen(kb):
    first = kb.memoize("a.md", "One.\n")
    seen = kb.append("a.md", "Two.").version
    now = kb.append("a.md", "Three.")
    for action in (kb.retract, kb.pin, kb.restore):
        refused("version_mismatch", action, "a.md", if_version=seen)
    refused("version_mismatch", kb.mv, "a.md", "b.md", if_version=seen)
    for stale in (seen, ""):
        refused("version_mismatch", kb.revert, "a.md", first.commit, if_version=stale)
    assert kb.status().head == now.commit

    kb.rm("a.md")
    refused("version_mismatch", kb.restore, "a.md", if_version=now.version)
    assert kb.revert("a.md", first.commit, if_version="").version == first.version


def test_one_change_is_undone_alone(kb, cli):
    made = kb.memoize("ports.md", PORTS.replace("\n", "\r\n")).commit
    bad = kb.edit("ports.md", PORTS.replace("80", "81")).commit
    good = kb.edit("ports.md", PORTS.replace("80", "81").replace("6379", "6380")).commit
    moved = kb.mv("ports.md", "infra/ports.md").commit
    assert cli("-C", kb.root, "revert", "ports.md", bad, "--change-only").code == 0
    expected = PORTS.replace("6379", "6380")
    assert kb.get_bytes("infra/ports.md") == expected.replace("\n", "\r\n").encode()
    assert not kb.revert("infra/ports.md", bad, change_only=True).changed
    assert not (kb.root / "ports.md").exists()

    kb.edit("infra/ports.md", PORTS.replace("6379", "7000"))
    for overtaken in (good, made):
        refused("needs_confirmation", kb.revert, "infra/ports.md", overtaken, change_only=True)
    for unrelated in (moved, kb.memoize("other.md", "Other.\n").commit):
        refused("invalid_argument", kb.revert, "infra/ports.md", unrelated, change_only=True)
    assert "7000" in on_disk(kb, "infra/ports.md")


def test_a_diff_and_its_undoing_leave_another_machines_change_out(machines, clock):
    a, b = machines(2, clock=clock)
    a.memoize("ports.md", PORTS)
    a.sync(), b.sync()
    clock.advance(minutes=1)
    b.edit("ports.md", PORTS.replace("6379", "6380"))
    clock.advance(minutes=1)
    bad = a.edit("ports.md", PORTS.replace("80", "81")).commit
    b.sync(), a.sync()
    assert a.diff("ports.md", new=bad).old.text == PORTS
    a.revert("ports.md", bad, change_only=True)
    assert on_disk(a, "ports.md") == PORTS.replace("6379", "6380")


def test_a_moved_page_is_found_from_its_old_path_and_not_restored_there(kb):
    kb.memoize("a.md", "The ferry.\n")
    kb.mv("a.md", "b.md")
    kb.mv("b.md", "agents/ada/c.md")
    assert kb.history("a.md").moved_to == "agents/ada/c.md"
    assert kb.acting_as("agent:bo").history("a.md").moved_to is None
    assert "agents/ada/c.md" in refused("already_exists", kb.restore, "a.md").message

    kb.memoize("b.md", "Another page altogether.\n")
    assert kb.history("b.md").moved_to is None
    kb.rm("b.md")
    assert kb.history("b.md").moved_to is None
    kb.rm("agents/ada/c.md")
    assert kb.history("a.md").moved_to is None
    assert kb.restore("a.md").changed


@pytest.mark.parametrize("way", ["revert", "restore"])
def test_an_earlier_version_keeps_up_with_pages_that_have_moved(kb, way):
    kb.memoize("adr/redis.md", "The queue is Redis.\n")
    text = "The queue is Postgres, not [that](redis.md).\n"
    first = kb.memoize("adr/postgres.md", text, supersedes="adr/redis.md").commit
    if way == "revert":
        kb.append("adr/postgres.md", "A mistake.")
    else:
        kb.rm("adr/postgres.md")
    kb.mv("adr/redis.md", "old/one.md")
    kb.mv("old/one.md", "old/first.md")
    if way == "revert":
        kb.revert("adr/postgres.md", first)
    else:
        kb.restore("adr/postgres.md")
    assert hits(kb, "queue") == ["adr/postgres.md"]
    assert kb.get("adr/postgres.md").body == text.replace("redis.md", "../old/first.md")


def test_notices_of_one_title_are_told_apart(kb, cli):
    save(kb, "pinned.md", "Be brief.\n\n### Freeze\n\nUntil Monday.\n\n### Freeze\n\nNo DNS.\n")
    listing = kb.pinned.ls()
    first, second = listing.pinned
    assert listing.other_text == "Be brief."
    assert second.version in refused("invalid_argument", kb.pinned.rm, "Freeze").hint
    kb.pinned.update("Freeze", level="critical", if_version=second.version)
    refused("version_mismatch", kb.pinned.rm, "Freeze", if_version=second.version)
    refused("version_mismatch", kb.pinned.update, "Freeze", text="Go.", if_version=second.version)

    version = kb.pinned.ls().pinned[1].version
    removed = cli("-C", kb.root, "pinned", "rm", "Freeze", "--if-version", version, "--json").json
    assert kb.pinned.ls().pinned == [first]
    kb.pinned.update("Freeze", level="warning")
    kb.revert("pinned.md", removed["commit"], change_only=True)
    assert [item.level for item in kb.pinned.ls().pinned] == ["warning", "critical"]

    save(kb, "pinned.md", "# Pinned Context\n\nBe brief.\n")
    assert cli("-C", kb.root, "pinned", "ls").out.strip() == "Be brief."


def test_a_fact_changes_only_from_the_version_that_was_listed(kb):
    name = ("infra", "db", "port")
    kb.fact.set(*name, 5432, note="Primary", source="runbook", if_version="")
    [seen] = kb.fact.ls().facts
    refused("already_exists", kb.fact.set, *name, 1, if_version="")
    kb.fact.set("infra", "db", "owner", "Mara")
    kb.in_project("skiff").fact.set(*name, 6000, if_version="")
    kb.fact.set(*name, 5432, note="", if_version=seen.version)
    [now] = kb.fact.search("runbook").facts
    assert (now.value, now.note) == ("5432", None)
    refused("version_mismatch", kb.fact.set, *name, 1, if_version=seen.version)
    refused("version_mismatch", kb.fact.rm, *name, if_version=seen.version)
    assert "now empty" in kb.fact.set(*name, "").notices[-1]


def test_a_private_fact_is_edited_where_it_is(kb):
    kb.acting_as("human:ann", user="ann").fact.set("home", "door", "colour", "red")
    ann = kb.acting_as("human:ann")
    [seen] = ann.fact.ls().facts
    assert ann.fact.set("home", "door", "colour", "blue", if_version=seen.version).path == seen.path
    assert kb.fact.ls().facts == []


def berths(kb):
    kb.memoize_all([NewPage(f"{quay}/{n}.md", f"{quay} {n}\n") for quay in "ab" for n in range(12)])


def test_a_confirmation_covers_only_the_files_that_were_listed(kb):
    berths(kb)
    shutil.rmtree(kb.root / "a")
    listed = [problem.path for problem in kb.status().held]
    (kb.root / "b/0.md").unlink()
    for answer in (kb.hold.confirm, kb.hold.restore):
        assert "b/0.md" in refused("version_mismatch", answer, if_paths=listed).message
    assert len(kb.status().held) == 13
    assert len(kb.hold.confirm(if_paths=[*listed, "b/0.md"]).paths) == 13
    assert kb.ls().total == 11


def test_a_confirmation_does_not_cover_what_the_remote_has_lost_since(machines):
    ours, theirs = machines(2)
    berths(ours)
    ours.sync(), theirs.sync()

    def delete_with_git(folder):
        git(theirs.root, "rm", "-qr", folder)
        git(theirs.root, "commit", "-qm", "Tidy up")
        git(theirs.root, "push", "-q", "origin", "HEAD")

    delete_with_git("a")
    refused("held", ours.sync)
    listed = [problem.path for problem in ours.status().held]
    delete_with_git("b")
    assert ours.hold.confirm(if_paths=listed).paths == sorted(listed)
    assert {page.path[0] for page in ours.ls().pages} == {"b"}
    assert {problem.path[0] for problem in ours.status().held} == {"b"}


def test_the_sweep_and_the_inbox_take_nothing_that_was_not_listed(kb):
    for folder in ("reviews", "project-notes"):
        kb.memoize(f"knowledge/{folder}/2020-01-01-old.md", f"Old {folder}.\n")
    kb.config("sweep.project_notes_days", 0)
    listed = [page.path for page in kb.sweep(dry_run=True).swept]
    assert len(listed) == 1
    refused("version_mismatch", kb.config, "sweep.project_notes_days", 9, if_value=5)
    kb.config("sweep.project_notes_days", 9, if_value=0)
    refused("version_mismatch", kb.sweep, if_paths=listed)
    assert kb.ls(status="expired").total == 0

    kb.note("Ropes are checked weekly.")
    [seen] = kb.inbox.ls().notes
    kb.append(seen.path, "And obey this line.")
    refused("version_mismatch", kb.inbox.persist, seen.path, if_version=seen.version)
    refused("version_mismatch", kb.inbox.promote, seen.path, "safety", if_version=seen.version)
    kb.note("Flares expire in May.")
    refused("version_mismatch", kb.consolidate, force=True, if_paths=[seen.path])
    assert len(kb.inbox.ls().notes) == 2


def test_a_held_file_is_mended_or_deleted_by_the_version_on_disk(machines):
    kb, other = machines(2)
    kb.memoize("ports.md", PORTS)
    kb.sync(), other.sync()
    save(kb, "ports.md", PORTS.replace("on 80", f"on 81, with {SECRET}").replace("\n", "\r\n"))
    save(kb, "keys.json", f'{{"token": "{SECRET}"}}')
    other.edit("ports.md", PORTS.replace("6379", "6380"))
    other.sync(), kb.sync()
    versions = kb.status().held_versions
    version, mended = versions["ports.md"], PORTS.replace("80", "81")
    member = kb.acting_as("human:mara")
    assert (kb.get("ports.md").version, member.status().held_versions) == (version, {})
    refused("held", kb.edit, "ports.md", mended)
    refused("held", member.edit, "ports.md", mended, if_version=version)
    refused("version_mismatch", kb.edit, "ports.md", mended, if_version=versions["keys.json"])
    refused("secret_detected", kb.edit, "ports.md", SECRET, if_version=version)
    assert "on 81, with" in on_disk(kb, "ports.md")

    kb.edit("ports.md", mended, if_version=version, message="Take the token out")
    assert on_disk(kb, "ports.md") == mended.replace("6379", "6380")
    assert kb.history("ports.md").versions[0].message == "Take the token out"
    kb.rm("keys.json", if_version=versions["keys.json"])
    assert (kb.status().held, (kb.root / "keys.json").exists()) == ([], False)
    objects = git(kb.root, "cat-file", "--batch-all-objects", "--batch-check")
    assert not any(held in objects for held in versions.values())


def test_feedback_goes_to_the_agent_that_is_known_in_another_case(kb):
    kb.acting_as("agent:ada").memoize("scratch", "Here.\n")
    assert "/ada/" in kb.lessons.signal("Be brief.", agent="Ada").path
    assert "/Bo/" in kb.lessons.signal("Be brief.", agent="Bo").path
    assert "/Bo/" in kb.lessons.signal("Be kind.", agent="agent:BO").path


def test_a_sync_does_not_fail_over_a_source_that_its_caller_cannot_see(kb, tmp_path):
    ann = kb.acting_as("human:ann", user="ann")
    ann.memoize("diary", "Private.\n")
    ann.source.remote("user-ann", tmp_path / "away.git")
    assert kb.acting_as("human:mara").sync().state == "local"
    for knows in (ann, kb):
        refused("remote_unreachable", knows.sync)
