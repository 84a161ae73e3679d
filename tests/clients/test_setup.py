import json
import shutil
import tomllib

import json5
import pytest

from gitmem import KnowledgeBase, system
from tests.clients.homes import (
    EVERY_CLIENT,
    checkout,
    everything_in,
    fire,
    hook_lines,
    living_in,
    put,
)
from tests.programs import git

THEIRS = {
    ".claude.json": '{\n  "projects": {},\n  "mcpServers": {}\n}',
    ".claude/settings.json": (
        '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],'
        ' "SessionEnd": []}}\r\n'
    ),
    ".codex/config.toml": '# Mine\nmodel = "o"  # quick\n\n[mcp_servers.docs]\ncommand = "d"\n',
    ".gemini/settings.json": '\ufeff{\r\n  // Dark\r\n  "ui": {"theme": "x"} // yes\r\n}',
    ".cursor/mcp.json": "",
    ".config/opencode/opencode.jsonc": '{\n\t/* Mine */\n\t"model": "m",\n}\n',
    ".config/Code/User/mcp.json": '{\n  "servers": {\n    // None yet\n  }\n}\n',
}


def test_one_command_connects_all_that_it_finds_and_remove_gives_back_every_byte(home, cli):
    for name, text in THEIRS.items():
        put(home / name, text)
    before = everything_in(home)
    planned = cli("setup", "--dry-run", "--json").json
    assert everything_in(home) == before and not (home / "memory").exists()

    done = cli("setup")
    assert done.code == 0 and "/hooks" in done.out and "expires after 90 days" in done.out
    assert f"agent:{planned['agent']}" in done.out and planned["agent"] == "ada-lovelace"
    assert all(file in done.out for client in planned["clients"] for file in client["changed"])
    assert len(planned["clients"]) == 6
    codex = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]
    assert {"SSH_AUTH_SOCK", "HTTPS_PROXY"} < set(codex["gitmem"]["env_vars"]) and codex["docs"]
    gemini = (home / ".gemini/settings.json").read_text("utf-8-sig")
    assert system.WINDOWS or "SSH_AUTH_SOCK" in json5.loads(gemini)["mcpServers"]["gitmem"]["env"]
    assert "// Dark" in gemini and "// yes" in gemini
    assert json5.loads(gemini)["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] == 10_000
    theirs, ours = hook_lines(home / ".claude/settings.json", "Stop")
    assert theirs == "say done" and ours.endswith("--client claude-code --capture")

    connected = everything_in(home)
    assert not cli("setup", "--json").json["changed"]
    assert cli("setup", "--remove", "--dry-run", "--json").json["changed"]
    assert everything_in(home) == connected
    assert cli("setup", "--remove").code == 0
    assert everything_in(home) == before and (home / "memory/gitmem.yaml").exists()
    assert not cli("setup", "--remove", "--json").json["changed"]


def test_remove_takes_away_the_files_and_folders_that_setup_made(home, cli):
    before = everything_in(home)
    assert cli("setup", "--json").json["clients"] == []
    assert cli("setup", *EVERY_CLIENT).code == 0
    assert system.WINDOWS or (home / ".claude.json").stat().st_mode & 0o777 == 0o600
    cli("setup", "--remove")
    assert everything_in(home) == before


def test_remove_keeps_later_changes_and_puts_back_entries_written_by_hand(home, cli):
    by_hand = {"type": "http", "url": "http://127.0.0.1:7331/mcp", "headers": {"A": "b"}}
    state = put(home / ".claude.json", json.dumps({"mcpServers": {"gitmem": by_hand}}))
    hook = {"type": "command", "command": "gitmem -C old hook SessionStart"}
    hooks = {"hooks": {"SessionStart": [{"hooks": [hook]}]}}
    settings = put(home / ".claude/settings.json", json.dumps(hooks))
    cli("setup", "--client", "claude-code", "--client", "codex")
    assert len(hook_lines(settings, "SessionStart")) == 1
    state.write_text(json.dumps(json.loads(state.read_text()) | {"starts": 2}))
    cli("setup", "--remove", "--client", "claude-code")
    assert json.loads(state.read_text()) == {"mcpServers": {"gitmem": by_hand}, "starts": 2}
    assert json.loads(settings.read_text()) == hooks
    assert hook_lines(home / ".codex/hooks.json", "Stop") and cli("status").code == 0


def test_entries_copied_from_another_machine_are_removed_too(home, cli):
    cli("setup", *EVERY_CLIENT)
    shutil.rmtree(home / ".config/gitmem")
    cli("setup", "--client", "cursor")
    assert cli("setup", "--remove").code == 0
    assert not any(b"gitmem" in data for data in everything_in(home).values() if data)


def test_a_base_with_a_history_of_its_own_is_not_joined_unasked(home, machines, hub, cli):
    machines(1)
    put(home / "memory/diary.md", "Private.\n")
    done = cli("setup", "--remote", hub, "--client", "codex")
    assert done.code == 1 and "sync --join" in done.err and "Connected Codex" in done.out
    assert "diary" not in git(hub, "ls-tree", "main")


def test_a_broken_file_is_left_alone_and_holds_up_no_other_client(home, cli):
    put(home / ".codex/config.toml", "model = ")
    put(home / ".cursor/mcp.json", "{}")
    done = cli("setup")
    assert done.code == 1 and "config.toml" in done.err
    assert not (home / ".codex/hooks.json").exists() and (home / ".cursor/hooks.json").exists()


def test_clients_own_variables_move_their_files(home, cli, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(home / "elsewhere"))
    cli("setup", *EVERY_CLIENT[:6])
    found = {path.name for path in (home / "elsewhere").iterdir()}
    assert found == {".claude.json", "settings.json", "config.toml", "hooks.json", ".gemini"}


def test_setup_inside_another_base_says_how_to_use_that_one(home, kb, cli, monkeypatch):
    monkeypatch.chdir(kb.root)
    (step,) = cli("setup", "--client", "claude-code", "--json").json["next_steps"]
    assert "gitmem setup" in step and str(kb.root) in step
    assert cli("setup", kb.root, "--json").json["base"] == str(kb.root)
    (line,) = hook_lines(home / ".claude/settings.json", "SessionStart")
    assert kb.root.as_posix() in line


def test_the_default_base_is_used_only_outside_any_other(home, kb, cli, monkeypatch):
    cli("setup", "notes")
    assert cli("memoize", "tea", "--text", "Oolong.").code == 0
    assert (home / "notes/tea.md").exists()
    assert cli("setup", "--json").json["base"] == str(home / "notes")
    assert cli("-C", home, "search", "oolong", "--json").json["error"]["code"] == "not_a_base"
    monkeypatch.chdir(kb.root)
    assert cli("search", "oolong", "--json").json["hits"] == []
    monkeypatch.chdir(home)
    shutil.rmtree(home / "notes")
    assert "moved or deleted" in cli("search", "oolong").err


@pytest.mark.parametrize("branch", [[], ["--branch", "memory"]])
def test_a_remote_is_published_to_or_cloned_as_fits(home, tmp_path, hub, cli, branch):
    put(home / "memory/tea.md", "Oolong.\n")
    assert cli("setup", "--remote", hub, *branch, "--json").json["action"] == "adopted"
    assert git(hub, "branch", "--format=%(refname:short)") == (branch or ["main"])[-1]
    assert not cli("setup", "--remote", hub, *branch, "--json").json["changed"]
    assert "syncs with" in cli("setup", "--remote", tmp_path / "other.git").err
    with living_in(tmp_path / "bob", "Bob") as other:
        assert cli("setup", "--remote", hub, *branch, "--json").json["action"] == "cloned"
        assert (other / "memory/tea.md").read_text() == "Oolong.\n"


def test_a_mistyped_remote_can_be_corrected(home, tmp_path, hub, cli):
    cli("setup")
    assert cli("setup", "--remote", tmp_path / "hbu.git").code == 1
    assert cli("setup", "--remote", hub).code == 0
    assert git(hub, "rev-parse", "main") == git(home / "memory", "rev-parse", "HEAD")


def test_bad_input_changes_nothing(home, tmp_path, cli):
    put(home / ".codex/config.toml", "")
    before = everything_in(home)
    for bad in (["--remote", tmp_path / "none.git"], ["--branch", "b"], ["--agent", "a/b"]):
        assert cli("setup", *bad).code == 1
    assert everything_in(home) == before and not (home / "memory").exists()


def test_a_persons_rule_reaches_all_their_clients_and_no_teammates(home, tmp_path, hub, cli):
    def told(folder, file):
        return fire(cli, [folder / file], "SessionStart", cwd=str(folder), session_id=file)[0]

    cli("setup", "--remote", hub, *EVERY_CLIENT)
    cli("remember", "--rule", "Answer in French.")
    cli("remember", "--rule", "--agent", "*", "Never push on Fridays.")
    cli("sync")
    for file in (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"):
        assert "French" in told(home, file)
    assert "French" in cli("recall").out
    with living_in(tmp_path / "bob", "Bob") as other:
        cli("setup", "--remote", hub, "--client", "codex")
        bobs = told(other, ".codex/hooks.json")
    assert "Fridays" in bobs and "French" not in bobs


def test_what_the_default_agent_learned_stays_with_the_persons_agent(home, cli):
    with KnowledgeBase.init(home / "memory", actor="agent:default") as old:
        old.memoize("staging", "The staging database listens on port 6543.")
        old.remember("Write tests with pytest.", rule=True)
    cli("setup", "--client", "codex")
    hooks, folder = [home / ".codex/hooks.json"], str(checkout(home / "atlas"))
    question = "Which port does the staging database listen on?"
    [answer] = fire(cli, hooks, "UserPromptSubmit", cwd=folder, prompt=question)
    assert "6543" in answer and "pytest" in answer
    with KnowledgeBase.open() as kb:
        assert not kb.acting_as("agent:bob").search("staging").hits
        own = kb.acting_as("agent:ada-lovelace")
        assert own.forget("agents/default/staging.md").changed
        assert own.forget("Write tests with pytest.").changed
        assert not own.search("staging").hits
