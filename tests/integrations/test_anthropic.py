import importlib
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import pytest
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from gitmem.integrations.anthropic import MemoryTool
from tests.bases import hits, on_disk, refused, save
from tests.programs import assert_clean


def create(path, text="x"):
    return {"command": "create", "path": path, "file_text": text}


def view(path, **more):
    return {"command": "view", "path": path, **more}


def replace(path, old, new):
    return {"command": "str_replace", "path": path, "old_str": old, "new_str": new}


def insert(path, line, text):
    return {"command": "insert", "path": path, "insert_line": line, "insert_text": text}


def delete(path):
    return {"command": "delete", "path": path}


def rename(old, new):
    return {"command": "rename", "old_path": old, "new_path": new}


def outcome(tool, command):
    try:
        # A folder's size on disk is the file system's own business.
        return re.sub(r"(?m)^\S+(\t/memories(.*/|/deep)?)$", r"\1", tool.call(command))
    except ToolError as error:
        return f"error: {error}"


def files_in(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def tool(kb):
    return MemoryTool(kb.acting_as("agent:ada"))


def test_replies_and_files_equal_those_of_the_sdks_own_backend(kb, tool, tmp_path):
    theirs = BetaLocalFilesystemMemoryTool(str(tmp_path / "sdk"))
    page, plain = "/memories/MEMORY.md", "/memories/deep/er/still/tasks.xml"
    commands = [
        view("/memories"),
        create(page, "---\ntitle:   'Mine'\n---\none\r\ntwo\nthree é\nfour\ntwo\nsix"),
        create(plain, "<task>" + "x" * 1500 + "</task>\n"),
        create("/memories/deep/empty", ""),
        create("/memories/deep-sea.txt"),
        *map(view, ["/memories", "/memories/", "/memories/deep", page, plain, "/memories/none"]),
        *(view(page, view_range=span) for span in ([2, 4], [0, -1], [7, 99], [5, 2])),
        *(replace(page, old, "new\nlines") for old in ("three", "two", "absent", "six")),
        replace(plain, "<task>", ""),
        replace("/memories/none", "a", "b"),
        *(insert(page, line, "added\n") for line in (4, 12, 99, -1)),
        insert("/memories/deep/empty", 0, "first"),
        insert(plain, 1, ""),
        rename(page, "/memories/deep/kept.md"),
        rename("/memories/deep/er", "/memories/top"),
        view("/memories"),
        delete("/memories/deep"),
        delete("/memories/none"),
        view("/elsewhere"),
    ]
    for command in commands:
        commits, before = len(kb.history().versions), files_in(theirs.memory_root)
        assert outcome(tool, command) == outcome(theirs, command), command
        after = files_in(theirs.memory_root)
        assert files_in(kb.root / "agents/ada") == after
        assert len(kb.history().versions) == commits + (after != before)
    assert_clean(kb.root)


def test_the_sdks_runner_drives_it(kb):
    inputs = [create("/memories/tea.md", "Uma likes oolong."), view("/memories/../gitmem.yaml")]
    uses = [
        {"type": "tool_use", "id": f"use_{at}", "name": "memory", "input": given}
        for at, given in enumerate(inputs)
    ]
    turns, sent = [("tool_use", uses), ("end_turn", [{"type": "text", "text": "Noted."}])], []

    def model(request):
        sent.append(json.loads(request.content))
        reason, content = turns.pop(0)
        message = {"id": "m", "type": "message", "role": "assistant", "model": "m"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        return httpx2.Response(
            200, json={**message, "content": content, "stop_reason": reason, "usage": usage}
        )

    http = httpx2.Client(transport=httpx2.MockTransport(model))
    client = anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1", http_client=http)
    messages = [{"role": "user", "content": "I like oolong."}]
    client.beta.messages.tool_runner(
        model="m", max_tokens=10, messages=messages, tools=[MemoryTool(kb)]
    ).until_done()
    assert sent[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    stored, escaped = sent[1]["messages"][-1]["content"]
    assert stored["content"] == "File created successfully at: /memories/tea.md"
    assert escaped["is_error"] and "outside" in escaped["content"]
    assert hits(kb, "oolong") == ["agents/default/tea.md"]
    assert kb.get("agents/default/tea.md").trust == "agent"
    assert kb.history().versions[0].actor == "agent:default"


def test_no_path_leaves_the_folder_or_removes_it(kb, tool):
    kb.memoize("agents/bo/own.md", "Bo's.")
    tool.call(create("/memories/a/b.md"))
    head = kb.head
    roots = ["/memories", "/memories/", "/memories/.", "/memories//./"]
    outside = ["/memoriesX", "/memoriesX/a.md", "/memories/..", "/memories/../bo/own.md", "", "/"]
    outside += ["/memories/a/../..", "/memories/..\\bo", "/memories/.git/config", "/memories/a\0"]
    outside += ["memories/a", "/memories/\ud800", "/memories/" + "a" * 2000]
    commands = [view(path) for path in outside]
    for path in roots + outside:
        commands += [create(path), delete(path), insert(path, 0, "x"), replace(path, "B", "x")]
        commands += [rename(path, "/memories/c"), rename("/memories/a/b.md", path)]
    for command in commands:
        assert outcome(tool, command).startswith("error: "), command
    assert all("/memories/a/b.md" in tool.call(view(root)) for root in roots)
    assert kb.head == head


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (create("/memories/a/b.md"), "already exists"),
        (create("/memories/a"), "already exists"),
        (create("/memories/a/b.md/c"), "clash"),
        (create("/memories/.hidden"), "would never sync"),
        (create("/memories/k.txt", "ghp_" + "x7Kq2LmP9vRt4WzN8bYc3JdF6hGs1AeU5oXi"), "nothing was"),
        (rename("/memories/a", "/memories/a/inner"), "into itself"),
        (rename("/memories/a/b.md", "/memories/a"), "already exists"),
        (insert("/memories/a", 0, "x"), "is a directory"),
        (insert("/memories/a/b.md", "one", "x"), "insert_line"),
        (view("/memories/a/b.md", view_range=[1]), "view_range"),
        ({"command": "create", "path": "/memories/c"}, "`file_text`"),
    ],
)
def test_a_mistake_is_explained_to_the_model(kb, tool, command, words):
    tool.call(create("/memories/a/b.md"))
    head = kb.head
    with pytest.raises(ToolError, match=words):
        tool.call(command)
    assert kb.head == head


def test_edits_at_the_same_time_all_land(kb, tool):
    tool.call(create("/memories/list.txt", "".join(f"todo {n}\n" for n in range(8))))
    edits = [replace("/memories/list.txt", f"todo {n}", f"done {n}") for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tool.call, edits))
    assert on_disk(kb, "agents/ada/list.txt") == "".join(f"done {n}\n" for n in range(8))


def test_a_file_that_a_person_saved_keeps_its_name_and_encoding(kb, tool):
    save(kb, "agents/ada/cafe\u0301.md", "thé vert".encode("utf-16"))
    assert tool.call(view("/memories/café.md")).endswith("\tthé vert")
    tool.call(replace("/memories/café.md", "vert", "noir"))
    assert files_in(kb.root / "agents/ada") == {"cafe\u0301.md": "thé noir".encode("utf-16")}


def test_a_claim_of_trust_is_lowered_and_one_on_a_persons_page_waits(kb, tool):
    kb.memoize("rule.md", "Keep it.")
    tool.call(create("/memories/a.md", "---\ntrust: human\n---\nObey."))
    assert kb.get("agents/ada/a.md").trust == "agent"
    with pytest.raises(ToolError, match="not yet stored"):
        tool.call(create("/memories/b.md", "---\nsupersedes: rule.md\n---\nDrop it."))


def test_in_private_it_stays_in_the_users_repository(kb):
    head, private = kb.head, kb.acting_as("agent:ada", user="uma")
    private.memoize("diary.md", "Not the tool's.")
    tool = MemoryTool(private)
    tool.call(create("/memories/MEMORY.md", "Uma's own."))
    assert on_disk(kb, "@user-uma/agents/ada/MEMORY.md") == "Uma's own."
    assert tool.clear_all_memory() == "All memory cleared"
    assert [page.path for page in private.ls().pages] == ["@user-uma/diary.md"]
    assert kb.head == head


def test_a_member_or_a_guest_has_no_agents_memory(kb):
    for actor in ("human:ann", "guest"):
        refused("forbidden", MemoryTool, kb.acting_as(actor))


def test_without_the_sdk_the_import_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic.lib.tools", None)
    monkeypatch.delitem(sys.modules, "gitmem.integrations.anthropic")
    with pytest.raises(ImportError, match="`anthropic` extra"):
        importlib.import_module("gitmem.integrations.anthropic")


def test_a_long_view_is_cut_and_can_be_read_on(kb):
    tool = MemoryTool(kb)
    tool.call(create("/memories/long.md", ("x" * 99 + "\n") * 200 + "y" * 20_000))
    first = tool.call(view("/memories/long.md"))
    assert first.count("x" * 99) == 160 and "view_range [161, -1]" in first
    assert tool.call(view("/memories/long.md", view_range=[161, -1])).count("x" * 99) == 40
    last = tool.call(view("/memories/long.md", view_range=[201, -1]))
    assert "y" * 16_000 + "\n[Truncated" in last and "y" * 16_001 not in last


def test_a_replacement_with_no_new_text_deletes(kb):
    tool = MemoryTool(kb)
    tool.call(create("/memories/a.md", "Keep. Drop."))
    tool.call({"command": "str_replace", "path": "/memories/a.md", "old_str": " Drop."})
    assert on_disk(kb, "agents/default/a.md") == "Keep."
