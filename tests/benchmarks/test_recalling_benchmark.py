import gzip
import json
import tarfile

from tests.benchmarks.recalling import measure, put


def lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


def test_it_counts_right_and_wrong_answers(tmp_path):
    turns = [
        {"prompt": "Who is Ada Lovelace?", "wanted": ["ada.md", "bo.md"], "allowed": []},
        {"prompt": "Who is Ada Lovelace?", "wanted": [], "allowed": []},
        {"prompt": "And the zephyr keystore?", "wanted": [], "allowed": []},
    ]
    conversation = {"id": "c", "pages": {"ada.md": "# Ada Lovelace\n"}, "turns": turns}
    data = tmp_path / "data"
    files = {
        "conversations/conversations.jsonl": lines(conversation),
        "prompts/prompts.jsonl": lines({"text": "thanks"}, {"text": "quartz kiln"}),
        "set/queries.jsonl": lines({"id": "q", "text": "how hot is the quartz kiln?"}),
        "set/qrels.tsv": "q\td\t1\n",
        "vaults/keys.md": "Rotate the zephyr keystore weekly.\n",
    }
    put(data, files)
    document = lines({"id": "d", "title": "Heat", "text": "The quartz kiln is hot."})
    (data / "set/corpus.jsonl.gz").write_bytes(gzip.compress(document.encode()))
    with tarfile.open(data / "vaults/foam.tar.xz", "w:xz") as archive:
        archive.add(data / "vaults/keys.md", "keys.md")

    figures = measure(data, ["set"], tmp_path / "work", "keyword")

    assert figures["Conversations: precision"] == "0.50"
    assert figures["Conversations: recall"] == "0.50"
    assert figures["Turns that want nothing and get a page"] == "50.0%"
    assert figures["set: unrelated prompts that get a page"] == "50.0%"
    assert figures["set: own questions that get a relevant page"] == "1.00"
