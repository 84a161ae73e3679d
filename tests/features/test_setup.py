import shutil

import pytest

from gitmem import KnowledgeBase
from tests.bases import hits, on_disk, refused, save
from tests.programs import assert_clean, git

VAULT = {
    "bare.md": b"walrus",
    "Comment.MD": b"---\n# why\ntitle: x\n---\nwalrus\r\n",
    "templates/day.markdown": b"---\ncreated: {{date}}\n---\nwalrus\n",
    "odd [name]/caf\u00e9 #1.md": b"walrus caf\xe9\n",
    "empty.md": b"",
    "image.png": b"\x89PNG\0",
    ".gitignore": b"target/\n",
    "target/x.md": b"walrus",
    ".obsidian/app.json": b"{}",
    "bare.md~": b"walrus",
}
PAGES = sorted(list(VAULT)[:5])


@pytest.fixture
def vault(tmp_path):
    for name, data in VAULT.items():
        (tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vault" / name).write_bytes(data)
    return tmp_path / "vault"


def state(folder):
    return {
        name: ((folder / name).read_bytes(), (folder / name).stat().st_mtime_ns) for name in VAULT
    }


def test_adopting_changes_no_byte_and_no_time(vault):
    before = state(vault)
    with KnowledgeBase.init(vault) as kb:
        assert [page.path for page in kb.ls().pages] == PAGES
        assert sorted(hits(kb, "walrus")) == [path for path in PAGES if path != "empty.md"]
        assert kb.config("jobs.enabled").value is False
        head = kb.head
    assert state(vault) == before
    tracked = git(vault, "ls-files", "-z").strip("\0").split("\0")
    assert sorted(tracked) == sorted([*PAGES, "image.png", ".gitignore", "gitmem.yaml"])
    assert_clean(vault)
    with KnowledgeBase.init(vault) as again:
        assert again.head == head


def test_adopting_a_repository_keeps_its_history_and_branch(vault):
    git(vault, "init", "-b", "trunk")
    git(vault, "add", "bare.md", "empty.md")
    git(vault, "commit", "-m", "Mine")
    (vault / "empty.md").unlink()
    with KnowledgeBase.init(vault) as kb:
        assert kb.status().branch == "trunk"
        assert kb.history("bare").versions[-1].message == "Mine"
    assert not (vault / "empty.md").exists()
    assert_clean(vault)


def test_source_code_is_adopted_only_when_confirmed(tmp_path):
    git(tmp_path, "init")
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / ".gitignore").write_text("*.md\n")
    refused("needs_confirmation", KnowledgeBase.init, tmp_path)
    assert not (tmp_path / "gitmem.yaml").exists()
    with KnowledgeBase.init(tmp_path / "memory") as inner:
        inner.memoize("a", "The ignore rules above the root do not count.")
        assert git(inner.root, "rev-parse", "--show-toplevel") == str(inner.root)
    shutil.rmtree(tmp_path / "memory")
    KnowledgeBase.init(tmp_path, yes=True).close()
    assert git(tmp_path, "ls-files") == "gitmem.yaml"


def test_a_base_is_found_from_below_and_by_the_environment(kb, tmp_path, monkeypatch):
    kb.acting_as("agent:ada", user="ann").memoize("deep/a", "x")
    assert KnowledgeBase.open(kb.root / "@user-ann/deep").root == kb.root
    assert "gitmem init" in refused("not_a_base", KnowledgeBase.open, tmp_path).hint
    refused("not_a_base", KnowledgeBase.open, kb.root / "missing")
    monkeypatch.setenv("GITMEM_DIR", str(kb.root))
    assert KnowledgeBase.open().root == kb.root


def test_a_newer_format_is_refused(kb):
    save(kb, "gitmem.yaml", "format: 2\n")
    assert "upgrade" in refused("unsupported_format", KnowledgeBase.open, kb.root).hint
    refused("unsupported_format", KnowledgeBase.init, kb.root)
    refused("unsupported_format", kb.memoize, "a", "x")


def test_import_is_repeatable_and_respects_what_was_done_here(kb, vault):
    first = kb.import_(vault, into="wiki")
    assert set(first.paths) >= {f"wiki/{name}" for name in [*PAGES, "image.png"]}
    assert not kb.import_(vault, into="wiki").changed
    kb.append("wiki/bare", "edited here")
    kb.rm("wiki/empty")
    save(kb, "wiki/templates/day.markdown", "saved here")
    for name in PAGES:
        (vault / name).write_text("newer")
    again = kb.import_(vault, into="wiki")
    assert again.paths == ["wiki/Comment.MD", "wiki/odd [name]/café #1.md"]
    assert len(again.skipped) == 3
    assert on_disk(kb, "wiki/bare.md") == "walrus\nedited here\n"
    assert on_disk(kb, "wiki/templates/day.markdown") == "saved here"
    refused("invalid_argument", kb.import_, vault / "missing")


def test_a_failed_clone_leaves_nothing(tmp_path):
    refused("remote_unreachable", KnowledgeBase.clone, tmp_path / "missing.git", tmp_path / "kb")
    assert list(tmp_path.iterdir()) == []


def test_a_page_outlives_the_index_and_reaches_a_clone(kb, tmp_path):
    kb.memoize("a", "walrus")
    shutil.rmtree(kb.root / ".git/gitmem")
    with KnowledgeBase.open(kb.root) as reopened, KnowledgeBase.clone(kb.root, tmp_path / "b") as b:
        assert hits(reopened, "walrus") == hits(b, "walrus") == ["a.md"]
        assert_clean(b.root)


def test_settings_resolve_in_order(kb, monkeypatch):
    def current(base):
        setting = base.config("sync.interval")
        return setting.value, setting.origin

    assert current(kb) == (30, "default")
    kb.config("sync.interval", "20")
    assert current(kb) == (20, "shared")
    kb.config("sync.interval", 10, local=True)
    assert current(kb) == (10, "machine")
    monkeypatch.setenv("GITMEM_SYNC_INTERVAL", "5")
    assert current(KnowledgeBase.open(kb.root)) == (5, "environment")
    kb.config("sync.interval", unset=True, local=True)
    assert current(kb) == (20, "shared")
    assert_clean(kb.root)


def test_bad_settings_are_refused_or_reported(kb):
    assert "sync.interval" in refused("invalid_setting", kb.config, "sync.intervl", "1").hint
    refused("invalid_setting", kb.config, "sync.interval", "soon")
    refused("invalid_setting", kb.config, "sync.interval", "nan")
    save(kb, "gitmem.yaml", "format: 1\nsync: {interval: soon}\n")
    kb.commit()
    assert kb.config("sync.interval").value == 30
    assert [problem.path for problem in kb.status().problems] == ["gitmem.yaml"]


def test_a_command_never_comes_from_the_shared_file(kb):
    save(kb, "gitmem.yaml", "format: 1\nmodel:\n  command: arrived-by-sync\n")
    assert kb.config("model.command").value == ""
    kb.config("model.command", "mine")
    assert "mine" not in on_disk(kb, "gitmem.yaml")
    assert kb.config("model.command").value == "mine"
