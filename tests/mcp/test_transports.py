import json
import os
import signal
import subprocess

import anyio
import httpx2
import pytest
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from gitmem.mcp.http import Endpoint
from tests.bases import command_line, eventually, hits, run_gitmem, save
from tests.mcp.clients import connected
from tests.programs import assert_clean, git


def message(method, params, **number):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **number})


CLIENT = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
HELLO = message("initialize", {"protocolVersion": "2025-06-18", **CLIENT}, id=1)


def over_stdio(kb, *options, **client):
    program, *arguments = command_line("-C", kb.root, "mcp", *options)
    return connected(StdioServerParameters(command=program, args=arguments), **client)


def http_client(kb):
    transport = httpx2.ASGITransport(Endpoint(kb))
    return httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_request_over_http_is_its_own_callers(kb, mode):
    def over_http(actor):
        client = http_client(kb.acting_as(actor))
        return connected(
            streamable_http_client("http://127.0.0.1/mcp", http_client=client), mode=mode
        )

    with over_http("agent:ada") as ada, over_http("agent:bo") as bo:
        ada.memoize("a", "Zebras.")
        assert "Zebras." in ada("kb_search", query="zebra")
        assert "Nothing found" in bo("kb_search", query="zebra")


def test_bad_http_requests_are_refused(kb):
    async def statuses():
        headers = {"content-type": "application/json", "accept": "application/json"}
        async with http_client(kb) as client:
            bodies = (b"{", b"[]", b"\xff", b" " * (17 << 20))
            posts = [await client.post("/mcp", content=b, headers=headers) for b in bodies]
            return [reply.status_code for reply in (await client.get("/mcp"), *posts)]

    assert anyio.run(statuses) == [405, 400, 400, 400, 413]


def test_stdio_servers_share_a_base_and_keep_it_synced(machines, hub):
    here, there = machines(2)
    with over_stdio(here, mode="legacy") as default:
        with over_stdio(here, "--agent", "ada") as ada:
            assert "memory across conversations" in ada.client.instructions
            assert "agents/ada/a.md" in ada.memoize("a", "Zebras.")
            ada("kb_note", content="Okapis.")
            assert "Okapis." in default("kb_search", query="okapi")
        save(here, "by-hand.md", "Giraffes.")
        eventually(lambda: "by-hand.md" in git(hub, "ls-tree", "main"))
        assert "agents/default/last.md" in default.memoize("last", "Tapirs.")
    there.sync()
    assert len(hits(there, "zebra okapi giraffe tapir")) == 4
    assert_clean(here.root)


def test_stdout_holds_only_protocol_and_sigterm_is_a_clean_stop(kb):
    save(kb, "by-hand.md", "This is logged.")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command_line("-C", kb.root, "mcp"), text=True, **pipes) as server:
        print(HELLO, file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "gitmem"
        assert "committed by-hand.md" in server.stderr.readline()
        server.send_signal(signal.SIGTERM)
        assert server.wait(60) == 0
        assert server.stdout.read() == server.stderr.read() == ""


def test_calls_that_are_piped_in_are_answered_though_the_input_has_ended(kb):
    note = message("tools/call", {"name": "kb_note", "arguments": {"content": "Zebras."}}, id="n")
    lines = [HELLO, message("notifications/initialized", {}), "not JSON", note]
    done = run_gitmem(kb.root, "mcp", input="\n".join(lines) + "\n")
    replies = {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}
    assert replies["n"]["result"]["content"][0]["text"].startswith("Stored notes/inbox/")
    assert done.returncode == 0 and "Traceback" not in done.stderr


def test_a_wrong_folder_or_name_stops_the_server_at_once(kb, tmp_path, cli):
    for options in (["-C", tmp_path], ["-C", kb.root, "--agent", "../x"]):
        done = cli("mcp", *options)
        assert (done.code, done.out) == (1, "") and "hint:" in done.err


def test_the_server_leaves_nothing_open_when_its_input_ends(kb):
    done = run_gitmem(kb.root, "mcp", input="", env=os.environ | {"PYTHONWARNINGS": "default"})
    assert done.returncode == 0 and "ResourceWarning" not in done.stderr
