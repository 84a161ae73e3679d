"""How often capture acts where it should not: `python -m tests.benchmarks.capturing DATA [MDN]`.

DATA has `prompts/prompts.jsonl`, with a real prompt as `text` on each line, and LoCoMo's dialogues
in `locomo/corpus.jsonl.gz`. MDN is any folder of Markdown documentation.
"""

import gzip
import json
import re
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gitmem import KnowledgeBase
from gitmem.features.capture.storing import store_conversations
from gitmem.model.records import AGENT, USER, Conversation, Message
from gitmem.model.wishes import wishes_in

SUSPICIOUS = re.compile("always|never|remember|from now|future|forget", re.IGNORECASE)


def report(what, texts, acts):
    print(f"{what}: {sum(bool(acts(text)) for text in texts)} of {len(texts)}")


def as_conversation(number, text):
    day = datetime.now(UTC) - timedelta(days=1 + number % 80)
    lines = enumerate(filter(str.strip, text.split("\n")))
    said = [Message(day + timedelta(seconds=n), (USER, AGENT)[n % 2], line) for n, line in lines]
    return Conversation(str(number), "codex", said)


def main(data, manual=None):
    lines = Path(data, "prompts/prompts.jsonl").read_text().splitlines()
    prompts = [json.loads(line)["text"] for line in lines]
    report("real prompts that store something", prompts, wishes_in)
    if manual:
        pages = (file.read_text(errors="replace") for file in Path(manual).rglob("*.md"))
        paragraphs = [part for page in pages for part in page.split("\n\n")]
        suspicious = list(filter(SUSPICIOUS.search, paragraphs))
        report("pasted paragraphs that store something", suspicious, wishes_in)
    with gzip.open(Path(data, "locomo/corpus.jsonl.gz")) as dialogues:
        texts = [json.loads(line)["text"] for line in dialogues]
    with tempfile.TemporaryDirectory() as folder, KnowledgeBase.init(Path(folder, "kb")) as kb:
        agent = kb.acting_as("agent:ann")
        store_conversations(agent._session, [as_conversation(*one) for one in enumerate(texts)])
        what = f"real prompts that are given one of {len(texts)} unrelated records"
        report(what, prompts, lambda prompt: agent.recall(prompt, preview=True).paths)


if __name__ == "__main__":
    main(*sys.argv[1:])
