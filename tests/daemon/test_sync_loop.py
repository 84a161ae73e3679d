import time

from gitmem.daemon import sync_loop
from tests.bases import eventually, hits, save
from tests.daemon.daemons import caught_up, committed, watching
from tests.programs import git


def test_the_delay_doubles_up_to_a_bound():
    for failures, longest in enumerate([30, 1, 2, 4, 8, 16, 32, 64, 128, 240, 240]):
        assert 0.75 * longest <= sync_loop.delay(30, failures) <= longest
    assert sync_loop.delay(100, 10**6) <= 300


def test_a_write_is_pushed_without_waiting_for_the_interval(machines, hub):
    [kb] = machines(1)
    with watching(kb, interval=3600):
        for name in "ab":
            kb.memoize(name, "Text.")
            eventually(lambda: git(hub, "rev-parse", "main") == kb.head)
        kb.memoize("last", "Just before the stop.")
    eventually(lambda: git(hub, "rev-parse", "main") == kb.head)


def test_it_backs_off_while_the_remote_is_away_and_work_goes_on(machines, hub, monkeypatch, caplog):
    here, there = machines(2)
    streaks = []
    monkeypatch.setattr(sync_loop, "delay", lambda _, failures: streaks.append(failures) or 3600)
    away = hub.rename(hub.with_name("away.git"))
    with watching(here, interval=0.1) as daemon:
        eventually(lambda: streaks)
        caught_up(here)
        here.memoize("a", "Zebras.")
        time.sleep(0.4)
        assert streaks == [1], "a write must not cut the back-off short"
        status = here.status()
        assert status.ahead == 2 and status.last_error
        daemon.sync_soon()
        eventually(lambda: streaks == [1, 2])
        away.rename(hub)
        daemon.sync_soon()
        eventually(lambda: streaks[:3] == [1, 2, 0])
    there.sync()
    assert hits(there, "zebra") == ["a.md"] and not here.status().last_error
    assert caplog.text.count("sync (shared)") == 1


def test_it_resumes_alone_when_the_remote_is_back(machines, hub):
    [kb] = machines(1)
    away = hub.rename(hub.with_name("away.git"))
    with watching(kb, interval=0.1):
        kb.memoize("a", "Zebras.")
        eventually(lambda: kb.status().last_error)
        away.rename(hub)
        eventually(lambda: git(hub, "rev-parse", "main") == kb.head)


def test_with_nothing_happening_there_is_no_commit(machines, hub):
    here, there = machines(2)
    here.memoize("a", "Zebras.")
    head = here.sync().head
    for kb in (here, there):
        kb.config("watch.rescan", "1", local=True)
    with watching(here, interval=0.1), watching(there, interval=0.1):
        eventually(lambda: there.head == head)
        (here.root / "a.md").touch()
        time.sleep(1.5)
    assert here.head == there.head == git(hub, "rev-parse", "main") == head


def test_a_private_source_syncs_to_its_own_remote_while_the_shared_one_is_away(
    machines, hub, tmp_path
):
    [kb] = machines(1)
    git(tmp_path, "init", "--bare", "uma.git")
    away = hub.rename(hub.with_name("away.git"))
    with watching(kb, interval=0.1):
        uma = kb.acting_as("operator", user="uma")
        uma.memoize("first.md", "Zebras.")
        uma.source.remote("user-uma", tmp_path / "uma.git")
        save(kb, "@user-uma/by-hand.md", "Okapis.")
        eventually(lambda: "by-hand.md" in git(tmp_path / "uma.git", "log", "--all", "--name-only"))
        away.rename(hub)
        caught_up(kb)
        eventually(lambda: git(hub, "rev-parse", "main") == kb.head)
    assert ".md" not in git(hub, "log", "--all", "--name-only", "--format=")


def test_a_mount_is_refreshed_and_never_committed(kb, tmp_path):
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki/a.md").write_text("Zebras.")
    kb.source.mount("zoo", tmp_path / "wiki")
    kb.config("sync.mounts", "0.1", local=True)
    head = kb.head
    with watching(kb):
        (tmp_path / "wiki/b.md").write_text("Okapis.")
        eventually(lambda: hits(kb, "okapi") == ["@kb-zoo/b.md"])
    assert kb.head == head and committed(kb, "@kb-zoo/b.md") is None
