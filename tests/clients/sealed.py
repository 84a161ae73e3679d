"""Running a real coding agent where it can reach nothing but a scripted model.

`ask` starts this file in a network namespace that has loopback alone. There it serves the model,
runs the client with a made-up key, and prints all that the model was sent.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

ANSWER = "Understood, and all done."
PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini": "gemini"}


def ask(client, prompt, *, home, folder):
    """One conversation of one turn. `.sent` is the text of every request to the model."""
    import pytest

    from tests.programs import require

    tools = [require(name) for name in (PROGRAMS[client], "node", "git", "ip", "bash")]
    path = os.pathsep.join(dict.fromkeys(map(os.path.dirname, tools)))
    environment = {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "TMPDIR": str(home.parent)}
    command = [require("unshare"), "--map-root-user", "--net", sys.executable, "-P", __file__]
    if subprocess.run([*command[:3], "true"]).returncode:
        pytest.skip("needs a network namespace, which this user may not make")
    done = subprocess.run(
        [*command, client, prompt], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return SimpleNamespace(**json.loads(done.stdout))


def anthropic_events():
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    return [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "text_delta", "text": ANSWER},
        },
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events():
    content = [{"type": "output_text", "text": ANSWER}]
    item = {"type": "message", "id": "m", "role": "assistant", "content": content}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def google_events():
    content = {"role": "model", "parts": [{"text": ANSWER}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


class Model(BaseHTTPRequestHandler):
    """It gives one answer to everything, and never calls a tool."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.sent.append(json.dumps(json.loads(body), ensure_ascii=False))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


def claude(url, prompt):
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "made-up"}
    variables["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    return ["claude", "-p", prompt], variables, anthropic_events()


def codex(url, prompt):
    provider = f'{{name="s", base_url="{url}", wire_api="responses", env_key="MADE_UP_KEY"}}'
    settings = [f"model_providers.scripted={provider}", "model_provider=scripted"]
    settings += ["check_for_update_on_startup=false", "analytics.enabled=false"]
    options = [word for setting in settings for word in ("-c", setting)]
    # In place of the user, who would trust the hooks in /hooks.
    command = ["codex", "exec", "--dangerously-bypass-hook-trust", *options, prompt]
    return command, {"MADE_UP_KEY": "made-up"}, openai_events()


def gemini(url, prompt):
    variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "made-up"}
    variables |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    return ["gemini", "--model", "gemini-2.5-flash", "-p", prompt], variables, google_events()


GEMINI_SETTINGS = """{
  // A key, and no reports or updates.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}
"""


def main(client, prompt):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.sent = []
    script = {"claude-code": claude, "codex": codex, "gemini": gemini}[client]
    command, variables, server.events = script(f"http://127.0.0.1:{server.server_port}", prompt)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    done = subprocess.run(
        command,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
    )
    print(json.dumps({"sent": "\n".join(server.sent), "out": done.stdout, "err": done.stderr}))
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
