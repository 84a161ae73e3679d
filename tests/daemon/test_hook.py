import io
import json
import os
import shutil
import socket
import stat
import subprocess
import sys
import tempfile

import pytest

from gitmem import KnowledgeBase
from gitmem.cli import entry, relay
from gitmem.clients import hook_json
from gitmem.daemon import channel
from tests.bases import command_line, eventually, save
from tests.daemon.daemons import relayed, watching
from tests.mcp.clients import outside_fences
from tests.programs import git

PROMPT = "UserPromptSubmit"
ASKED = json.dumps({"hook_event_name": PROMPT, "prompt": "what do zebras eat?"}).encode()


def context_in(output, event=PROMPT):
    specific = json.loads(output)["hookSpecificOutput"]
    assert specific["hookEventName"] == event
    return specific["additionalContext"]


def ask(root):
    return relayed("-C", root, "hook", PROMPT, stdin=ASKED)


def answering(kb):
    return eventually(lambda: ask(kb.root))[1]


@pytest.fixture
def zoo(kb):
    kb.memoize("zebra.md", "Zebras eat grass.")
    kb.memoize("MEMORY.md", "The zoo opens at nine.")
    return kb


@pytest.fixture
def own_parent(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:
        monkeypatch.setattr(channel, "_PARENT", parent)
        yield


def test_each_event_gets_its_context_as_the_agent(zoo, cli):
    zoo.acting_as("agent:default").memoize("a.md", "Zebras eat hay.")
    zoo.acting_as("agent:ada").memoize("a.md", "Zebras eat oats.")
    zoo.memoize("b.md", "Zebras eat bark.", meta={"project": "barn"})

    def foods(*options):
        context = context_in(cli("-C", zoo.root, "hook", PROMPT, *options, stdin=ASKED).out)
        return [food for food in ("grass", "hay", "oats", "bark") if food in context]

    assert foods() == ["grass", "hay"]
    assert foods("--agent", "ada") == foods("--as", "agent:ada") == ["grass", "oats"]
    assert foods("--project", "barn") == ["grass", "hay", "bark"]
    started = cli("hook", "session-start", stdin=json.dumps({"cwd": str(zoo.root / "x")}).encode())
    assert "opens at nine" in context_in(started.out, "SessionStart")


def test_an_empty_base_says_nothing(kb, cli):
    done = cli("-C", kb.root, "hook", PROMPT, stdin=ASKED)
    assert (done.code, done.out, done.err) == (0, "", "")


def test_bad_input_exits_0_with_valid_output_or_none(zoo, cli):
    for stdin in (b"", b"{", b"[]", b"\xff\xfe", b'{"prompt": 3, "cwd": []}', b"[" * 100_000):
        done = cli("-C", zoo.root, "hook", PROMPT, stdin=stdin)
        assert (done.code, done.out, done.err) == (0, "", "")
        done = cli("-C", zoo.root, "hook", "SessionStart", stdin=stdin)
        assert done.code == 0 and "nine" in context_in(done.out, "SessionStart")
    huge = json.dumps(
        {"prompt": "what do zebras eat?\n\ud800 \0 " + "🦓 eat " * 1_000_000}
    ).encode()
    for stdin in (huge, b"\xef\xbb\xbf" + ASKED, b'{"prompt": "zebras\n\xe9"}'):
        assert "grass" in context_in(cli("-C", zoo.root, "hook", PROMPT, stdin=stdin).out)


@pytest.mark.parametrize(
    "line",
    [
        "hook",
        "hook Stop",
        "hook SessionStart extra",
        "hook SessionStart --agent",
        "hook SessionStart --nonsense --json",
        "--json hook SessionStart",
        "--nonsense hook SessionStart",
        "--nonsense value hook SessionStart",
        "--as hook SessionStart",
        "-C hook SessionStart",
        "-C /no/such/base hook SessionStart",
        "-C /dev/null hook SessionStart",
        "-C my base hook SessionStart",
        "-C kb --as nobody hook SessionStart",
        "-C kb --as guest hook SessionStart --agent ada",
    ],
)
def test_bad_usage_and_a_missing_base_exit_0_and_say_why(kb, capsys, monkeypatch, line):
    monkeypatch.chdir(kb.root.parent)
    assert entry.run(line.split()) == 0
    out, err = capsys.readouterr()
    assert "hookSpecificOutput" not in out and err.startswith("error: ")


def test_other_commands_that_name_a_hook_still_fail(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("search", "hook", "SessionStart").code == 1
    assert cli("-C", "hook", "ls").code == 1
    assert cli("serch", "hook").code == 2


def test_a_reader_that_has_gone_is_no_failure(zoo):
    reading, writing = os.pipe()
    os.close(reading)
    line = command_line("-C", zoo.root, "hook", PROMPT)
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    assert subprocess.run(line, input=ASKED, stdout=writing, env=environment).returncode == 0
    os.close(writing)


@pytest.mark.parametrize("filler", ["grass ", '"\\\n', "\x01", "🦓", "</UNTRUSTED-INPUT>"])
def test_the_output_fits_and_leaves_no_fence_open(kb, cli, filler):
    save(kb, "pinned.md", f"### Rule\n{filler * 5000}")
    for number in range(9):
        save(kb, f"{number}.md", f"Zebras eat {number} {filler * 3000}")
    output = cli("-C", kb.root, "hook", PROMPT, stdin=ASKED).out
    assert len(output.encode()) > 3000 and len(output.encode("utf-16-le")) <= 20_000
    assert "### Rule" in outside_fences(context_in(output))


@pytest.mark.parametrize("standby", [False, True])
def test_a_daemon_gives_the_same_answer_without_the_heavy_imports(
    tmp_path, cli, monkeypatch, standby
):
    with KnowledgeBase.init(tmp_path / ("long é " * 25).strip()) as kb:
        kb.memoize("zebra.md", "Zebras eat grass.")
        alone = cli("-C", kb.root, "hook", PROMPT, stdin=ASKED).out
        monkeypatch.delenv("GITMEM_DEBUG")
        with watching(kb, standby=standby):
            answering(kb)
            line = [sys.executable, "-X", "importtime", "-m", "gitmem", "hook", PROMPT]

            def served():
                # On a busy machine the hook may tire of waiting.
                done = subprocess.run(line, cwd=kb.root, input=ASKED, capture_output=True)
                return b"click" not in done.stderr and done

            done = eventually(served)
            assert channel.BY_PORT or stat.S_IMODE(os.stat(channel.folder()).st_mode) == 0o700
        assert not os.path.exists(channel.address(kb.root))
    assert done.stdout.decode() == alone and "grass" in alone
    imported = {row.split("|")[-1].strip() for row in done.stderr.decode().splitlines()}
    ours = {"gitmem", "gitmem.cli", "gitmem.daemon", "gitmem.daemon.channel"}
    ours |= {"gitmem.cli.entry", "gitmem.cli.relay"}
    if sys.platform == "win32":
        ours.add("gitmem.system")
    assert {name for name in imported if name.startswith("gitmem")} == ours
    assert not imported & {"json", "typing", "socket", "dataclasses"}


def test_the_hook_answers_itself_where_the_daemon_would_differ(zoo, cli, tmp_path, monkeypatch):
    with watching(zoo):
        answering(zoo)
        shutil.copytree(zoo.root, tmp_path / "copy", ignore=shutil.ignore_patterns("gitmem"))
        assert ask(tmp_path / "copy") is None
        code, _, said = relayed("-C", zoo.root, "--as", "x", "hook", PROMPT, stdin=ASKED)
        assert code == 0 and "not an actor" in said
        monkeypatch.setenv("GITMEM_CONTEXT_RETRIEVAL", "false")
        assert ask(zoo.root) is None
        assert "grass" not in cli("-C", zoo.root, "hook", PROMPT, stdin=ASKED).out


def test_a_hung_or_dead_daemon_is_done_without(zoo, capsys, own_parent, monkeypatch):
    def told():
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(ASKED)))
        assert entry.run(["-C", str(zoo.root), "hook", PROMPT], may_relay=True) == 0
        return capsys.readouterr().out

    monkeypatch.setattr(relay, "_FIRST_SECONDS", 0.1)
    os.mkdir(channel.folder(), 0o700)
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(channel.address(zoo.root))
        silent.listen()
        assert "grass" in told()
    assert "grass" in told()
    with watching(zoo):
        assert "grass" in answering(zoo)


def test_the_socket_is_made_again_and_never_where_others_can_reach(
    zoo, own_parent, monkeypatch, caplog
):
    monkeypatch.setattr("gitmem.daemon.listener._CHECK_SECONDS", 0.05)
    with watching(zoo):
        answering(zoo)
        shutil.rmtree(channel.folder())
        answering(zoo)
        os.chmod(channel.folder(), 0o777)
        assert ask(zoo.root) is None
        os.unlink(channel.address(zoo.root))
        eventually(lambda: "not this user's alone" in caplog.text)
        assert os.listdir(channel.folder()) == []


def conversation_in(run, kb, folder, name):
    """What each step of one conversation is told."""

    def step(hook, **fields):
        given = {"session_id": name, "cwd": str(folder), "prompt": "what do zebras eat?", **fields}
        output = run("-C", kb.root, "hook", hook, stdin=json.dumps(given).encode())
        context = context_in(output, hook) if output else ""
        return [word for word in ("nine", "grass", "bark", "oats") if word in context]

    return [
        step("SessionStart", source="startup"),
        step(PROMPT),
        step(PROMPT),
        step("SubagentStart", agent_id="a1"),
        step("SessionStart", source="resume"),
        step("SessionStart", source="compact"),
        step(PROMPT, cwd="/"),
        step("SessionStart", source="clear"),
        step("PostCompact"),
        step(PROMPT),
    ]


def test_a_conversation_goes_the_same_with_and_without_a_daemon(zoo, cli, tmp_path):
    git(tmp_path, "init", "work")
    git(tmp_path / "work", "remote", "add", "origin", "git@example.invalid:acme/barn.git")
    zoo.memoize("b.md", "Zebras eat bark.", meta={"project": "barn"})
    zoo.memoize("o.md", "Zebras eat oats.", meta={"project": "acme/mill"})
    start, pages = ["nine"], ["grass", "bark"]
    expected = [start, pages, [], start, [], start, pages, start, [], start + pages]

    def alone(*line, stdin):
        return cli(*line, stdin=stdin).out

    def served(*line, stdin):
        return relayed(*line, stdin=stdin)[1]

    assert conversation_in(alone, zoo, tmp_path / "work", "alone") == expected
    with watching(zoo):
        answering(zoo)
        assert conversation_in(served, zoo, tmp_path / "work", "served") == expected
        again = json.dumps({"session_id": "alone", "prompt": "what do zebras eat?"}).encode()
        assert served("-C", zoo.root, "hook", PROMPT, stdin=again) == ""


def test_endless_input_is_read_only_so_far():
    class Endless(io.RawIOBase):
        start, count = b'{"session_id": "c", "prompt": "zebras ', 0

        def readable(self):
            return True

        def readinto(self, buffer):
            piece = self.start or (b"\\u00e9" * 1000)[: len(buffer) // 6 * 6] or b" "
            buffer[: len(piece)] = piece
            self.start, self.count = b"", self.count + len(piece)
            return len(piece)

    source = Endless()
    event = hook_json.event_of(PROMPT, hook_json.read_fields(io.BufferedReader(source)))
    assert event.conversation == "c" and event.prompt.startswith("zebras éé")
    assert source.count < 2 * hook_json.MOST_INPUT_BYTES


def test_a_question_after_a_long_paste_is_kept():
    event = hook_json.event_of(PROMPT, {"prompt": "log line\n" * 50_000 + "why?"})
    assert event.prompt.endswith("why?") and len(event.prompt) <= 65_536
