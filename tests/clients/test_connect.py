import json

import pytest

from gitmem.clients.table import CLIENTS
from tests.clients.homes import checkout, hook_lines, put
from tests.programs import git


@pytest.fixture
def project(home, monkeypatch):
    monkeypatch.chdir(checkout(home / "atlas"))
    return home / "atlas"


@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_is_connected_without_capture_and_taken_out_again(project, kb, cli, client):
    def texts():
        files = (path for path in project.rglob("*") if ".git" not in path.parts)
        return "".join(file.read_text() for file in files if file.is_file())

    assert cli("-C", kb.root, "connect", client, "--json").json["changed"]
    assert not cli("-C", kb.root, "connect", client, "--json").json["changed"]
    assert str(kb.root) in texts() and "--capture" not in texts()
    assert cli("connect", client, "--remove", "--json").json["changed"]
    assert "gitmem" not in texts()


@pytest.mark.parametrize("client", CLIENTS)
def test_local_files_are_never_committed(project, kb, cli, client):
    assert cli("-C", kb.root, "connect", client, "--local", "--json").json["changed"]
    assert git(project, "status", "--porcelain") == ""


def test_claude_codes_personal_files_are_its_own_for_that(home, project, kb, cli):
    cli("-C", kb.root, "connect", "claude-code", "--local")
    state = json.loads((home / ".claude.json").read_text())
    assert "gitmem" in state["projects"][str(project)]["mcpServers"]
    assert hook_lines(project / ".claude/settings.local.json", "SessionStart")
    assert not (project / ".mcp.json").exists()


def test_a_tracked_file_draws_a_warning_and_cannot_be_local(project, kb, cli):
    file = put(project / ".gemini/settings.json", "{}")
    git(project, "add", ".")
    assert cli("-C", kb.root, "connect", "gemini", "--local").code == 1
    assert file.read_text() == "{}"
    done = cli("-C", kb.root, "connect", "gemini")
    assert done.code == 0 and f"git tracks {file}" in done.err
    assert "warning" not in cli("-C", kb.root, "connect", "codex").err
