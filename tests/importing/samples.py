"""Made-up files in the shape that each tool writes."""

import json

from tests.programs import git

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
DAY = "2024-03-05"
SECONDS = 1709640000.25
"""Noon of that day."""

CLAUDE_MD = """\
# Atlas

Atlas draws maps of shipping lanes.

- **Never** push to main.
- Do not edit the files below.

## Testing

Run the kiln suite with `make kiln`.

- Always seed the random generator.

When you touch the tiles:

- Never resample.

### Slow tests

```sh
# not a heading
make glacier
```

## Deploying

The harbour cluster takes a release each Tuesday. See @docs/deploy.md.
"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def repository(folder, name="acme/atlas"):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q")
    git(folder, "remote", "add", "origin", f"git@example.com:{name}.git")
    return folder


def at(second):
    return f"{DAY}T12:00:{second:02}.000Z"


def claude_code(folder, session="s-1", **common):
    def line(kind, second, content, **keys):
        message = {"role": kind, "content": content}
        about = {"sessionId": session, "cwd": str(folder), "timestamp": at(second)}
        return {"type": kind, "message": message, **about, **common, **keys}

    edit = {"type": "tool_use", "name": "Edit", "input": {"file_path": f"{folder}/src/tiles.py"}}
    queued = {"type": "queued_command", "prompt": "and add a test", "commandMode": "prompt"}
    return (
        lines(
            {"type": "queue-operation", "sessionId": session, "content": "NOISE"},
            line("user", 0, "NOISE caveat", isMeta=True),
            line("user", 1, "<command-name>/clear</command-name>\n<command-args></command-args>"),
            line("user", 2, f"why is the walrus slow? {SECRET} <private>NOISE</private>"),
            line("assistant", 3, [{"type": "thinking", "thinking": "NOISE"}]),
            line("assistant", 4, [{"type": "text", "text": "NOISE, let me look"}, edit]),
            line("user", 5, [{"type": "tool_result", "content": "NOISE"}]),
            line("assistant", 6, [{"type": "text", "text": "It lacked an index."}]),
            line("attachment", 7, "", attachment=queued),
            line("user", 8, "<system-reminder>NOISE</system-reminder>"),
            line("user", 8, "NOISE summary", isCompactSummary=True),
            line("api-request-blob", 9, "NOISE"),
            ["not", "an", "object"],
        )
        + '{"type": "user", "cut off'
    )


def codex(folder, session="c-1", source="cli"):
    def line(kind, second, **payload):
        return {"timestamp": at(second), "type": kind, "payload": payload}

    def message(role, second, *texts):
        kind = "output_text" if role == "assistant" else "input_text"
        content = [{"type": kind, "text": text} for text in texts]
        return line("response_item", second, type="message", role=role, content=content)

    patch = "*** Begin Patch\n*** Update File: src/tiles.py\n@@\n-a\n+b\n*** End Patch"
    return lines(
        line("session_meta", 0, id=session, cwd=str(folder), source=source),
        message("developer", 0, "NOISE"),
        message("user", 1, "# AGENTS.md instructions for x\nNOISE", "<environment_context>NOISE"),
        message("user", 2, f"why is the walrus slow? {SECRET}"),
        line("event_msg", 2, type="user_message", message="why is the walrus slow?"),
        message("assistant", 3, "NOISE, let me look"),
        line("response_item", 4, type="custom_tool_call", name="apply_patch", input=patch),
        line("response_item", 5, type="custom_tool_call_output", output="NOISE"),
        message("assistant", 6, "It lacked an index."),
        line("world_state", 7, state="NOISE"),
    )


def chatgpt(name="g-1", prompt=f"why is the walrus slow? {SECRET}"):
    def node(parent, role, text, time=SECONDS, **keys):
        content = {"content_type": "text", "parts": [text]}
        message = {"author": {"role": role}, "create_time": time, "content": content, **keys}
        return {"parent": parent, "message": message}

    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {
        "root": {"parent": None, "message": None},
        "hidden": node("root", "user", "NOISE", None, metadata=hidden),
        "asked": node("hidden", "user", prompt),
        "abandoned": node("asked", "assistant", "NOISE", SECONDS + 1),
        "call": node("asked", "assistant", "NOISE", recipient="web"),
        "result": node("call", "tool", "NOISE"),
        "answer": node(
            "result", "assistant", "It lacked an index.\ue200cite\ue202NOISE\ue201", None
        ),
    }
    about = {"title": "Slow walrus", "create_time": SECONDS, "conversation_id": name}
    return {**about, "mapping": mapping, "current_node": "answer"}


def claude(name="a-1"):
    blocks = [
        {"type": "thinking", "thinking": "NOISE"},
        {"type": "text", "text": "It lacked an index."},
    ]
    prompt = f"why is the walrus slow? {SECRET}"
    messages = [
        {"sender": "human", "text": prompt, "content": [], "created_at": at(1)},
        {"sender": "assistant", "text": "NOISE", "content": blocks, "created_at": at(2)},
    ]
    return {"uuid": name, "name": "Slow walrus", "created_at": at(0), "chat_messages": messages}


def mem0(text="Prefers walrus ivory: in moderation", name="m-1", **keys):
    about = {"user_id": "ann", "categories": ["taste"], "metadata": {"rank": 1.5}}
    return {"id": name, "memory": text, "created_at": at(0), **about, **keys}
