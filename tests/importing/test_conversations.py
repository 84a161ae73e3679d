import gzip
import io
import json
import zipfile
from datetime import UTC, datetime

import pytest
import zstandard

from gitmem.features.capture.storing import store_conversations
from gitmem.features.importing import writing
from gitmem.features.importing.files import File
from gitmem.model.records import AGENT, USER, Conversation, Message
from tests.bases import hits, on_disk, refused
from tests.importing import samples
from tests.importing.samples import DAY, SECRET, lines, write
from tests.programs import git


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


FILES = {
    "claude-code": ("s.jsonl", samples.claude_code),
    "codex": ("rollout.jsonl", samples.codex),
    "chatgpt": ("conversations.json", lambda _: [samples.chatgpt()]),
    "claude": ("conversations.json", lambda _: [samples.claude()]),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_conversation_becomes_a_private_record_of_what_was_said(ann, atlas, tmp_path, kind):
    name, make = FILES[kind]
    file = write(tmp_path / "in" / name, make(atlas))
    head = ann.head
    planned = ann.import_(file, dry_run=True)
    assert not planned.changed and not (ann.root / "@user-ann").exists()

    imported = ann.import_(file)
    [path] = imported.paths
    assert planned.paths == [path] and imported.formats == {kind: 1}
    assert path.startswith(f"@user-ann/conversation-records/{DAY}/{kind}-")
    text = on_disk(ann, path)
    assert "User\n\nwhy is the walrus slow? [REDACTED]" in text
    assert "Agent\n\nIt lacked an index.\n" in text
    assert text.count("why is the walrus slow? [REDACTED]\n") <= 2  # Once may be the title.
    assert "NOISE" not in text and SECRET not in text and "/clear" not in text
    if name.endswith("l"):
        assert "project: acme/atlas" in text and "- `src/tiles.py`" in text
    assert "valid_to" not in text and "do not expire" in imported.notices[0]
    assert ann.head == head
    assert hits(ann.acting_as("agent:ann"), "walrus") == [path]
    assert hits(ann.acting_as("agent:bob"), "walrus") == []

    again = ann.import_(file)
    assert (again.changed, again.paths, again.unchanged) == (False, [], 1)


def test_a_clients_folder_gives_its_transcripts_and_counts_the_rest(ann, atlas, temporary_home):
    folder = temporary_home / ".claude/projects/-gone"
    write(folder / "s-1.jsonl", samples.claude_code(atlas))
    write(folder / "s-1/subagents/agent-1.jsonl", samples.claude_code(atlas, isSidechain=True))
    write(folder / "s-1/tool-results/page.md", "a tool's output")
    write(folder / "s-2.jsonl", samples.claude_code("/gone/secret-lab", "s-2"))
    write(folder / "s-3.jsonl", samples.claude_code("C:\\gone\\tides", "s-3"))
    write(temporary_home / ".claude/plugins/x/CLAUDE.md", "A stranger's words")
    ann.config("capture.off_in", "secret-lab")
    imported = ann.import_(temporary_home / ".claude")
    texts = [on_disk(ann, path) for path in imported.paths]
    assert len(texts) == 2 and "and add a test" in texts[0] and "project: tides" in texts[1]
    del imported.passed_over["lines that are no prompt or answer"]
    assert imported.passed_over == {
        "lines or items that could not be understood": 8,
        "subagents' transcripts": 1,
        "images and pages that lie among another tool's files": 1,
        "conversations in projects where capture is off": 1,
    }


def test_codex_files_compressed_early_or_of_a_subagent(ann, atlas, tmp_path):
    folder = tmp_path / "sessions"
    write(folder / "a.jsonl.zst", zstandard.compress(samples.codex(atlas, "a").encode()))
    write(folder / "b.jsonl.gz", gzip.compress(samples.codex(atlas, "b").encode()))
    write(folder / "c.jsonl", samples.codex(atlas, "c", source={"subagent": "review"}))
    header = {"id": "d", "timestamp": samples.at(0), "instructions": None}
    said = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "early"}]}
    write(folder / "d.jsonl", lines(header, {"record_type": "state"}, said))
    imported = ann.import_(folder, project="other")
    assert imported.formats == {"codex": 3} and imported.passed_over["subagents' transcripts"] == 1
    assert all("project: other" in on_disk(ann, path) for path in imported.paths)
    assert hits(ann, "early") == imported.paths[2:]


def test_a_transcript_extends_its_record_without_repeating_what_was_captured(ann, atlas, tmp_path):
    noon = datetime(2024, 3, 5, 12, tzinfo=UTC)
    messages = [
        Message(noon.replace(second=1), USER, f"why is the walrus slow? {SECRET}"),
        Message(noon.replace(second=8), AGENT, "It lacked an index."),
    ]
    captured = Conversation("s-1", "claude-code", messages, "acme/atlas")
    paths = store_conversations(ann._session, [captured]).paths
    assert ann.import_(write(tmp_path / "s.jsonl", samples.claude_code(atlas))).paths == paths
    body = on_disk(ann, paths[0]).rpartition("---")[2]
    assert [body.count(word) for word in ("walrus", "lacked", "add a test")] == [1, 1, 1]


def test_an_export_in_its_archive_or_unpacked_shares_none_of_its_uploads(ann, tmp_path):
    members = {
        "conversations-000.json": [samples.chatgpt("1")],
        "conversations-001.json": [samples.chatgpt("2"), {"other": 1}],
        "conversations-002.zip": zipped({"conversations.json": [samples.claude()]}),
        "user.json": {"id": "u"},
        "file-1.png": b"\x89PNG",
        "file-2.md": b"an upload",
    }
    head = ann.head
    imported = ann.import_(write(tmp_path / "export.zip", zipped(members)))
    assert imported.formats == {"chatgpt": 2, "claude": 1} and len(imported.paths) == 3
    assert imported.passed_over["files of no known format"] == 3
    for name, content in members.items():
        write(tmp_path / "export" / name, content)
    again = ann.import_(tmp_path / "export")
    assert (again.paths, again.unchanged, ann.head) == ([], 3, head)


def test_a_large_export_is_stored_while_it_is_read(ann, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_BATCH_CONVERSATIONS", 2)
    padded = [samples.chatgpt(str(n)) | {"padding": "x" * 200_000} for n in range(6)]
    file = write(tmp_path / "conversations.json", padded)
    steps = []

    def progress(label, done, total):
        if label == "Reading files":
            steps.append((done / total, len(list(ann.root.glob("@user-ann/*/*/*.md")))))

    assert len(ann.import_(file, progress=progress).paths) == 6
    assert steps == sorted(steps) and steps[0][0] < 0.3 and steps[-1][0] == 1
    assert any(share < 0.7 and stored for share, stored in steps)


def test_a_cut_off_export_gives_what_it_has_and_fails(ann, tmp_path, cli):
    whole = json.dumps([samples.chatgpt("1"), samples.chatgpt("2")])
    file = write(tmp_path / "conversations.json", whole[:-200])
    done = cli("-C", ann.root, "import", file)
    assert done.code == 1 and "Imported 1 file" in done.out and "unreadable" in done.out
    again = ann.import_(write(file, whole))
    assert (len(again.paths), again.unchanged) == (1, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_json_in_any_encoding_and_with_half_an_emoji(tmp_path, encoding):
    texts = ["a\ud83d", "\ude00b", "😀" * 20_000, "\\ud83d é"]
    data = json.dumps(texts, indent=1).replace("\n", "\r\n").encode(encoding)
    file = File("a.json", write(tmp_path / "a.json", data), len(data))
    assert list(file.values()) == ["a\ufffd", "\ufffdb", *texts[2:]]


def test_values_of_the_wrong_type_are_passed_over(ann, tmp_path):
    circle = samples.chatgpt("circle")
    circle["mapping"]["root"]["parent"] = "answer"
    odd = {"mapping": {"a": {"message": {"author": 1, "content": []}}, "b": 2}, "current_node": []}
    undated = json.loads(json.dumps(samples.chatgpt()).replace(str(samples.SECONDS), "1e30"))
    imported = ann.import_(write(tmp_path / "c.json", [circle, odd, undated, None]))
    assert imported.formats == {"chatgpt": 1}
    assert imported.passed_over["empty conversations, memories or files"] == 2


def test_conversations_need_a_person(kb, tmp_path):
    file = write(tmp_path / "in/conversations.json", [samples.claude()])
    assert "gitmem setup" in refused("invalid_argument", kb.import_, file).hint
    write(tmp_path / "in/page.md", "words")
    imported = kb.import_(file.parent)
    assert (imported.paths, imported.skipped[0].path) == (["page.md"], "conversations.json")
    assert kb.acting_as(None, user="bob").import_(file).paths[0].startswith("@user-bob/")
    assert "conversation" not in git(kb.root, "ls-files")
