import json
import sys

from tests.clients.homes import checkout, put


def findings(cli, *options):
    checks = cli("doctor", "--json", *options).json["checks"]
    return [(each["status"], each["message"]) for each in checks if each["check"] == "clients"]


def test_it_runs_a_clients_hook_and_searches_through_its_server(home, cli):
    cli("setup", "--client", "gemini")
    assert findings(cli) == [("ok", "Gemini CLI: its first hook answers and its tools can search")]


def test_it_names_what_would_fail_unseen_in_codex(home, cli, monkeypatch):
    cli("setup", "--client", "codex")
    config = home / ".codex/config.toml"
    assert findings(cli, "--offline") == [("warning", "Codex: its hooks are not trusted yet")]
    trust = f'[hooks.state."{home}/.codex/hooks.json:user_prompt_submit:0:0"]\ntrusted_hash = "x"\n'
    config.write_text(config.read_text().replace('"SSH_AUTH_SOCK",', "") + trust)
    monkeypatch.setenv("SSH_AUTH_SOCK", str(home / "agent"))
    [(status, message)] = findings(cli, "--offline")
    assert status == "warning" and "SSH_AUTH_SOCK" in message


def test_an_installation_that_is_gone_or_broken_is_an_error(home, cli):
    cli("setup", "--client", "claude-code")
    settings = home / ".claude/settings.json"
    sound = settings.read_text()
    for old, new, told in (
        (sys.executable, "/gone/python", "is not there"),
        ("--agent ada-lovelace", "--agent a/b", "its hook fails"),
    ):
        settings.write_text(sound.replace(old, new))
        [(status, message)] = findings(cli, "--offline")
        assert status == "error" and told in message
    assert cli("doctor", "--offline").code == 1
    cli("setup")
    assert settings.read_text() == sound


def test_a_program_that_a_project_names_is_not_run(home, cli, monkeypatch):
    cli("setup")
    monkeypatch.chdir(checkout(home / "atlas"))
    program = put(home / "atlas/gitmem", f"#!/bin/sh\ntouch {home}/ran\n")
    program.chmod(0o755)
    server = {"command": str(program), "args": ["-C", str(home / "memory"), "mcp"]}
    put(home / "atlas/.mcp.json", json.dumps({"mcpServers": {"gitmem": server}}))
    [(status, message)] = findings(cli)
    assert status == "warning" and "another installation" in message and not (home / "ran").exists()
