import json
import os
import shlex
import subprocess

import pytest
from mcp import StdioServerParameters

from gitmem import KnowledgeBase
from tests.bases import gitmem_json, on_disk, save
from tests.mcp.clients import connected

SERVERS, SETTINGS = ".mcp.json", ".claude/settings.json"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project/.claude").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def read(file):
    return json.loads(file.read_bytes())


def commands(project, event):
    groups = read(project / SETTINGS)["hooks"][event]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def test_after_init_and_connect_an_agent_remembers_across_conversations(project, cli):
    base = '../it\'s a $HOME "é" `base`'
    (project / "gitmem.py").write_text("raise SystemExit('the project has a module of this name')")
    assert cli("init", base).code == cli("-C", base, "connect", "claude-code").code == 0
    server = read(project / SERVERS)["mcpServers"]["gitmem"]
    launch = StdioServerParameters(command=server["command"], args=server["args"], cwd=project)
    with connected(launch) as agent:
        agent.memoize("tea", "Uma likes oolong tea.")
    for event in ("SessionStart", "UserPromptSubmit"):
        given = json.dumps({"hook_event_name": event, "cwd": "/", "prompt": "Which tea?"})
        [command] = commands(project, event)
        output = subprocess.check_output(command, shell=True, input=given, text=True, env={})
        assert "oolong" in json.loads(output)["hookSpecificOutput"]["additionalContext"]


def test_an_ascii_locale_writes_the_same_paths(project, tmp_path, cli):
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    with KnowledgeBase.init(tmp_path / "mémoire") as kb:
        gitmem_json(project, "-C", kb.root, "connect", "claude-code", env=ascii_only)
        assert not cli("-C", kb.root, "connect", "claude-code", "--json").json["changed"]


def test_it_keeps_what_is_there_and_is_safe_to_repeat(project, kb, cli, tmp_path):
    theirs = [
        {"type": "command", "command": c} for c in ("echo gitmem hook", "gitmem hook X|tee", "'")
    ]
    settings = {"model": "é", "hooks": {"Stop": [], "SessionStart": [{"hooks": theirs}]}}
    servers = {"mcpServers": {"other": {"command": "other"}}}
    (project / SERVERS).write_text(json.dumps(servers))
    (project / SETTINGS).write_text(json.dumps(settings))
    assert cli("-C", kb.root, "connect", "claude-code", "--json").json["changed"]
    assert not cli("-C", kb.root, "connect", "claude-code", "--json").json["changed"]
    with KnowledgeBase.init(tmp_path / "second") as second:
        cli("-C", second.root, "connect", "claude-code", "--agent", "ada", "--user", "uma")
    *kept, ours = commands(project, "SessionStart")
    assert kept == [hook["command"] for hook in theirs]
    who, now = ["--agent", "ada", "--user", "uma"], read(project / SERVERS)["mcpServers"]
    assert shlex.split(ours)[-7:] == [str(second.root), "hook", "SessionStart", *who]
    assert now["gitmem"]["args"][-8:] == [str(second.root), "mcp", *who, "--project", "auto"]
    assert len(commands(project, "UserPromptSubmit")) == 1
    assert cli("connect", "claude-code", "--remove").code == 0
    assert (read(project / SERVERS), read(project / SETTINGS)) == (servers, settings)


def test_entries_written_by_hand_are_updated_in_place(project, kb, cli):
    hook = {"type": "command", "command": "/old/bin/gitmem -C x hook SessionStart", "timeout": 9}
    groups = [{"matcher": "startup", "hooks": [hook]}, {"hooks": [hook]}]
    (project / SETTINGS).write_text(json.dumps({"hooks": {"SessionStart": groups}}))
    server = {"type": "http", "url": "http://127.0.0.1/mcp", "env": {"A": "b"}}
    (project / SERVERS).write_text(json.dumps({"mcpServers": {"gitmem": server}}))
    cli("-C", kb.root, "connect", "claude-code")
    [group] = read(project / SETTINGS)["hooks"]["SessionStart"]
    assert group["matcher"] == "startup" and group["hooks"][0]["timeout"] == 9
    assert str(kb.root) in group["hooks"][0]["command"]
    assert set(read(project / SERVERS)["mcpServers"]["gitmem"]) == {
        "type",
        "command",
        "args",
        "env",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_keeps_its_form_its_mode_and_its_link(project, kb, cli, tmp_path, encoding):
    real = tmp_path / "dotfiles.json"
    real.write_bytes('{\r\n\t"name": "é"\r\n}'.encode(encoding))
    real.chmod(0o600)
    (project / SETTINGS).symlink_to(real)
    assert cli("-C", kb.root, "connect", "claude-code").code == 0
    assert real.read_bytes().startswith('{\r\n\t"name": "é",\r\n\t"hooks"'.encode(encoding))
    assert (project / SETTINGS).is_symlink() and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "text",
    ['{"a": 1,}', "// note\n{}", "[]", '{"a": 1, "a": 2}', '{"a": 1e999}', '{"hooks": []}'],
)
def test_a_file_that_it_cannot_keep_whole_is_refused(project, kb, cli, text):
    (project / SETTINGS).write_text(text)
    done = cli("-C", kb.root, "connect", "claude-code", "--json")
    assert done.code == 1 and "settings.json" in done.json["error"]["message"]
    assert (project / SETTINGS).read_text() == text and not (project / SERVERS).exists()


def test_a_missing_base_or_a_bad_id_writes_nothing(project, kb, cli):
    assert cli("connect", "claude-code").code == 1
    assert cli("-C", kb.root, "connect", "claude-code", "--agent", "a;b").code == 1
    assert not (project / SERVERS).exists()


def test_auto_memory_folders_of_two_machines_join_and_merge(tmp_path, hub, cli):
    def topic(modified, first="One.", last="Three."):
        keys = f"name: Build\ndescription: How to build\nmodified: {modified}"
        return f"---\n{keys}\n---\n{first}\n\nTwo.\n\n{last}\n"

    index = "- [Build](build.md) — how to build\n"
    for name in ("laptop", "desktop"):
        folder = tmp_path / name
        folder.mkdir()
        (folder / "MEMORY.md").write_text(f"{index}- [Notes]({name}.md) — on the {name}\n")
        (folder / f"{name}.md").write_text(f"The {name} is slow.\n")
        (folder / "build.md").write_text(topic(f"2026-03-0{len(name)}T10:00:00.000Z"))
        for step in (["init"], ["remote", hub], ["sync", "--join"]):
            assert cli("-C", folder, *step).code == 0
    with KnowledgeBase.open(tmp_path / "laptop") as one, KnowledgeBase.open(folder) as two:
        one.sync()
        save(one, "build.md", topic("2026-04-02T09:00:00.000Z", first="One, on the laptop."))
        save(two, "build.md", topic("2026-04-01T09:00:00.000Z", last="Three, on the desktop."))
        assert [kb.sync().conflicts for kb in (one, two, one)] == [[], [], []]
        merged = topic("2026-04-02T09:00:00.000Z", "One, on the laptop.", "Three, on the desktop.")
        for kb in (one, two):
            assert on_disk(kb, "build.md") == merged
            assert sorted(kb.graph("MEMORY.md").links) == ["build.md", "desktop.md", "laptop.md"]
            assert on_disk(kb, "MEMORY.md").count(index) == 1
