import json

import pytest

from gitmem import KnowledgeBase
from gitmem.errors import Code
from gitmem.internal import Internal
from gitmem.model.error_text import quotes_error
from tests.bases import refused
from tests.programs import git

FINDING = "Zeppelin sessions expire through `evict_idle` in src/cache.py:12."
SOURCE = "def evict_idle():\n    pass\n" + "".join(f"X{n} = {n}\n" for n in range(20))


@pytest.fixture
def code(tmp_path):
    top = tmp_path / "atlas"
    (top / "src").mkdir(parents=True)
    (top / "src/cache.py").write_text(SOURCE)
    (top / "Makefile").write_text("all:\n")
    git(top, "init")
    git(top, "add", ".")
    git(top, "commit", "-m", "Start")
    return top


@pytest.fixture
def ada(kb, code):
    return kb.acting_as("agent:ada").in_folder(code)


@pytest.fixture
def tool(kb, code, cli):
    """Fires a tool's hook, and gives the text for the model."""

    def fire(name, arguments, hook="PostToolUse", session_id="s", **more):
        fields = {"session_id": session_id, "cwd": str(code), "tool_name": name, **more}
        data = json.dumps(fields | {"tool_input": arguments}).encode()
        out = cli("-C", kb.root, "hook", hook, "--agent", "ada", stdin=data).out
        return out and json.loads(out)["hookSpecificOutput"]["additionalContext"]

    return fire


def reasons(caller):
    found = caller.recall("how do zeppelin sessions expire?")
    assert found.paths and all(one.reason in found.context for one in found.stale)
    return [one.reason for one in found.stale]


def test_a_change_is_not_staleness_but_a_lost_name_or_file_is(ada, code):
    ada.remember(FINDING)
    file = code / "src/cache.py"
    file.write_text(SOURCE + "Y = 1\n", encoding="utf-16")
    assert reasons(ada) == []
    file.write_text(SOURCE.replace("evict_idle", "evict_idle_all"))
    assert reasons(ada) == ["src/cache.py no longer has evict_idle"]
    file.unlink()
    assert reasons(ada) == ["src/cache.py is gone"]


def test_a_rename_is_followed_by_hand_staged_and_over_commits(kb, ada, code):
    ada.remember(FINDING)
    (code / "src/cache.py").rename(code / "src/a.py")
    assert reasons(ada) == ["src/cache.py was renamed to src/a.py"]
    git(code, "add", "-A")
    assert reasons(ada) == ["src/cache.py was renamed to src/a.py"]
    git(code, "commit", "-m", "Move")
    git(code, "mv", "src/a.py", "b.py")
    git(code, "commit", "-m", "Move again")
    (item,) = kb.review().items
    assert (item.kind, item.reason) == ("stale", "src/cache.py was renamed to b.py")
    kb.settle(item.id, "confirm", item.ways[1].versions)
    assert reasons(ada) == []
    (code / "b.py").write_text("")
    assert reasons(ada) == ["b.py no longer has evict_idle"]


def test_any_page_records_its_files_and_stays_stale_until_it_stops_citing(kb, ada, code):
    path = ada.memoize("expiry", FINDING).path
    (code / "src/cache.py").unlink()
    ada.append(path, "See the Makefile.")
    assert reasons(ada) == ["src/cache.py is gone"]
    ada.memoize("expiry", "Zeppelin sessions expire after an hour.", replace=True)
    assert reasons(ada) == []


def test_a_note_keeps_its_citations_when_it_is_filed(kb, ada, code):
    ada.note(FINDING)
    kb.consolidate(force=True)
    (code / "src/cache.py").unlink()
    assert [item.kind for item in kb.review().items] == ["stale"]


def test_cites_on_the_command_line_is_from_the_current_folder(kb, code, cli, monkeypatch):
    monkeypatch.chdir(code / "src")
    cli("-C", kb.root, "remember", "Zeppelin sessions expire hourly")
    cli("-C", kb.root, "remember", "Zeppelin sessions expire hourly", "--cites", "cache.py")
    (code / "src/cache.py").unlink()
    found = json.loads(cli("-C", kb.root, "recall", "--json", "zeppelin sessions expire").out)
    assert found["stale"] == [{"path": found["paths"][0], "reason": "src/cache.py is gone"}]


def test_nothing_outside_the_project_is_cited_or_read(kb, ada, code, tmp_path):
    (tmp_path / "outside.py").write_text("secret_name = 1")
    (code / "link.py").symlink_to(tmp_path / "outside.py")
    for file in ("../outside.py", tmp_path / "outside.py", "link.py", ".git/HEAD", "none.py"):
        refused(Code.INVALID_ARGUMENT, ada.remember, FINDING, cites=file)
    refused(Code.INVALID_ARGUMENT, ada.remember, FINDING, cites="Makefile", everywhere=True)
    files = ["../outside.py", str(tmp_path / "outside.py"), ".git/HEAD"]
    cited = [{"file": file, "names": ["other_name"]} for file in files]
    meta = {"project": "atlas", "cites": files, "cited": [*cited, 3, {"file": []}]}
    kb.memoize("synced", "Zeppelin sessions expire hourly", meta=meta)
    assert reasons(ada) == []


def test_this_disk_is_not_looked_at_for_a_caller_elsewhere(kb, ada, code):
    remote = Internal(ada).from_elsewhere("")
    path = remote.remember(FINDING, cites=["src/cache.py", "not/here.py"]).path
    assert "cited" not in (kb.root / path).read_text()
    assert reasons(remote) == []
    assert Internal(kb).from_elsewhere("").review().items == []
    assert reasons(ada) == ["not/here.py is gone"]


def test_two_machines_that_each_cite_another_file_do_not_clash(machines, code):
    a, b = (machine.acting_as("agent:ada").in_folder(code) for machine in machines(2))
    (code / "tox.ini").write_text("")
    path = a.memoize("expiry", FINDING).path
    operators = [KnowledgeBase.open(machine.root) for machine in (a, b)]
    for operator in operators:
        operator.sync()
    a.append(path, "- See the Makefile.")
    b.append(path, "- See tox.ini.")
    for operator in operators:
        with operator:
            operator.sync()
            assert operator.conflicts().conflicts == []
    assert "file: tox.ini" in (b.root / path).read_text()
    assert "file: Makefile" in (b.root / path).read_text()


def test_touching_a_cited_file_gives_its_page_once(ada, code, tool):
    read = {"file_path": str(code / "src/cache.py")}
    assert tool("Read", read) == ""
    ada.remember(FINDING)
    assert tool("Read", {"file_path": str(code / "Makefile")}) == ""
    assert "evict_idle" in tool("Read", read)
    assert tool("Edit", read) == ""
    assert "evict_idle" in tool("Bash", {"command": "sed -n 1,9p src/cache.py"}, session_id="b")
    patch = {"command": "*** Begin Patch\n*** Update File: src/cache.py\n"}
    assert "evict_idle" in tool("apply_patch", patch, session_id="c")


def test_other_tool_calls_do_not_open_the_base(ada, code, tool, monkeypatch):
    ada.remember(FINDING)
    read = {"file_path": str(code / "Makefile")}
    tool("Read", read)
    monkeypatch.setattr(KnowledgeBase, "open", lambda *args: pytest.fail("the base was opened"))
    assert tool("Read", read) == ""
    assert tool("Bash", {"command": "make"}, tool_response={"stdout": "0 errors"}) == ""


def test_a_failure_with_a_quoted_error_gives_its_page_once(ada, tool):
    ada.remember('If you see "database is locked", stop the dev server first.')
    error = "Traceback:\n  File x\nsqlite3.OperationalError: database is locked"
    run = {"command": "pytest"}
    assert tool("Bash", run, "PostToolUseFailure", error="Exit code 1\ndatabase is missing") == ""
    assert "dev server" in tool("Bash", run, "PostToolUseFailure", error=f"Exit code 1\n{error}")
    assert tool("Bash", run, "PostToolUseFailure", error=error) == ""
    assert "dev server" in tool("Bash", run, session_id="codex", tool_response=error)
    response = {"llmContent": f"Output: {error}\nExit Code: 1"}
    assert "dev server" in tool("run_shell_command", run, "AfterTool", "g", tool_response=response)


@pytest.mark.parametrize(
    ("page", "line", "is_quoted"),
    [
        ("On `EADDRINUSE`, stop vite", "Error: listen EADDRINUSE: address in use :::80", True),
        ("Could not resolve host means no VPN", "fatal: could not resolve host", True),
        ("It raises `TypeError`", "TypeError: x is not a function", False),
        ("`No module named 'yaml'`", "ModuleNotFoundError: No module named 'toml'", False),
        ("Run `npm run build`", "npm ERR! command failed: sh -c npm run build in /app", False),
    ],
)
def test_what_counts_as_quoting_an_error(page, line, is_quoted):
    assert quotes_error(page, line) == is_quoted


def test_of_two_recalled_pages_that_disagree_the_newer_is_first_and_both_are_dated(ada):
    ports = (8443, 9443, 7443)
    paths = [ada.remember(f"Zeppelin staging listens on port {port}").path for port in ports]
    found = ada.recall("which port does zeppelin staging listen on?")
    assert found.paths == paths[::-1]
    assert all(f"[{path}] 20" in found.context for path in paths)


def test_one_finding_from_two_states_of_a_file_does_not_clash(machines, code):
    both = machines(2)
    for number, machine in enumerate(both):
        (code / "src/cache.py").write_text(f"{SOURCE}Y = {number}")
        machine.in_folder(code).remember(FINDING)
    for machine in both:
        machine.sync()
    assert both[1].review().items == []
