"""The command line only translates, so it is tested lightly: once for each shape of answer."""

import os
import pty
import subprocess
import sys

import pytest

from tests.bases import command_line, gitmem_json, on_disk, run_gitmem, save
from tests.manual.surface import commands


def test_every_command_has_help_with_an_example_and_takes_json(cli):
    for path, command in commands():
        assert command.help, path
        assert f"gitmem {path[0]}" in command.epilog.replace(" -C ~/memory", ""), path
        assert any("--json" in parameter.opts for parameter in command.params), path
    overview = cli("--help-all").out
    assert overview.index("Everyday") < overview.index("doctor") < overview.index("memoize")
    assert all(f"\n  {path[0]} " in overview for path, _ in commands())


def test_the_life_of_a_page_in_json_and_for_people(cli, tmp_path, hub, monkeypatch):
    written = {"path", "source", "version", "commit", "changed"}
    steps = [
        (["init"], {"pages", "head"}),
        (["memoize", "a", "--text", "Walrus.", "--tag", "x", "--set", "n=3"], written),
        (["append", "a", "--text", "More."], written),
        (["edit", "a", "--text", "Walrus again."], written),
        (["mv", "a", "b"], written),
        (["get", "b", "--at", "now"], {"path", "text", "meta", "status", "version"}),
        (["ls"], {"pages"}),
        (["search", "walrus"], {"hits", "searched"}),
        (["history", "b"], {"versions"}),
        (["diff", "b"], {"diff"}),
        (["revert", "b", "HEAD~2"], written),
        *(([verb, "b"], written) for verb in ("retract", "restore", "pin", "rm")),
        (["import", tmp_path / "wiki"], {"commit", "changed"}),
        (["commit"], {"commit", "changed"}),
        (["config", "sync.interval", "5"], {"key", "value"}),
        (["config"], {"settings"}),
        (["source", "add", "ops", "--owner", "ann"], {"name"}),
        (["source", "mount", "wiki", tmp_path / "wiki"], {"name"}),
        (["source", "ls"], {"sources"}),
        (["--as", "agent:ada", "memoize", "c", "--source", "ops", "--text", "x"], {"proposal"}),
        (["proposal", "ls"], {"proposals"}),
        (["remote", hub], {"url"}),
        (["sync", "--join"], {"state", "head", "pulled", "pushed", "conflicts"}),
        (["status"], {"head", "pages", "state", "ahead", "behind", "conflicts", "held"}),
        (["clone", hub, "../copy"], {"pages", "head"}),
    ]
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki/page.md").write_text("Imported.")
    for options in (["--json"], []):
        folder = tmp_path / f"run-{len(options)}" / "kb"
        folder.mkdir(parents=True)
        monkeypatch.chdir(folder)
        for arguments, fields in steps:
            done = cli(*arguments, *options)
            assert (done.code, bool(done.out)) == (0, True), (arguments, done.out, done.err)
            assert not options or fields <= done.json.keys(), arguments


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["get", "missing"], 1, "not_found"),
        (["memoize", "a"], 1, "invalid_argument"),
        (["memoize", "a", "--file", "missing"], 1, "io_error"),
        (["--as", "guest", "memoize", "a", "--text", "x"], 1, "forbidden"),
        (["memoize", "a", "--text", "x", "--set", "novalue"], 2, "usage"),
        (["serach", "x"], 2, "usage"),
        (["get"], 2, "usage"),
        (["source"], 2, "usage"),
    ],
)
def test_errors_have_one_shape(cli, kb, arguments, status, code):
    done = cli("-C", kb.root, *arguments, "--json")
    assert (done.code, done.json["error"]["code"]) == (status, code)
    assert done.json["error"].keys() == {"code", "message", "hint", "retryable"}
    assert cli("-C", kb.root, *arguments).code == status


def test_a_failed_sync_still_gives_its_state(cli, kb, tmp_path):
    kb.remote(tmp_path / "missing.git")
    done = cli("-C", kb.root, "sync", "--json")
    assert (done.code, done.json["state"]) == (1, "offline")
    assert done.json["error"]["retryable"]


def test_a_page_goes_through_a_pipe_unchanged(cli, kb):
    assert cli("memoize", "a", "-C", kb.root, stdin="Café\r\nno end".encode()).code == 0
    assert cli("-C", kb.root, "get", "a").out == "Café\r\nno end"


def test_set_keeps_values_as_typed(cli, kb):
    pairs = ["--set=zip=01234", "--set=v=1.10", "--set=n=3", "--set=ok=true", "--set=title=3"]
    cli("-C", kb.root, "memoize", "a", "--text", "x", *pairs)
    assert 'zip: "01234"\nv: "1.10"\nn: 3\nok: true\ntitle: "3"\n' in on_disk(kb, "a.md")


def test_an_ascii_locale_changes_nothing(kb):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    save(kb, "ñandú.md", "By hand.")
    gitmem_json(kb.root, "memoize", "café/数据库", "--text", "Crème brûlée", env=env)
    assert gitmem_json(kb.root, "commit", env=env)["paths"] == ["ñandú.md"]
    assert "café/数据库.md" in run_gitmem(kb.root, "search", "crème", env=env).stdout


def on_a_terminal(kb, *arguments, **variables):
    ours, theirs = pty.openpty()
    env = {**os.environ, "NO_COLOR": "", **variables}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    subprocess.run(command_line(*arguments), cwd=kb.root, env=env, timeout=120, **streams)
    shown = os.read(ours, 100_000).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_a_terminal_gets_colour_and_no_escape_from_a_page(kb):
    kb.memoize("a", "Walrus \x1b]0;title\x07\n")
    shown = on_a_terminal(kb, "diff", "a")
    assert "\x1b[32m+Walrus" in shown
    assert "\x1b]" not in shown + on_a_terminal(kb, "search", "walrus")


def test_text_from_an_editor_outlives_a_refusal(kb, tmp_path):
    kb.memoize("a", "Old.\n")
    editor = tmp_path / "editor.py"
    editor.write_text("import os, sys; open(sys.argv[1], 'w').write(os.environ['TYPED'])")
    variables = {"VISUAL": f"{sys.executable} {editor}", "TMPDIR": str(tmp_path)}
    on_a_terminal(kb, "edit", "a", TYPED="New.\n", **variables)
    assert on_disk(kb, "a.md") == "New.\n"
    shown = on_a_terminal(kb, "memoize", "a", TYPED="An hour's work.\n", **variables)
    (kept,) = tmp_path.glob("gitmem-*.md")
    assert (kept.read_text(), str(kept) in shown) == ("An hour's work.\n", True)


def test_the_shell_completes_paths(kb):
    kb.memoize("lessons/deploy", "x")
    words = {"_GITMEM_COMPLETE": "bash_complete", "COMP_WORDS": "gitmem get les", "COMP_CWORD": "2"}
    assert run_gitmem(kb.root, env=os.environ | words).stdout == "plain,lessons/deploy.md\n"
    assert "_GITMEM_COMPLETE" in run_gitmem(kb.root, "completion", "bash").stdout
