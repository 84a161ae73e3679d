"""What prompts are given, through `KnowledgeBase.recall`.

    python -m tests.benchmarks.recalling DATA [--sets NAME...] [--hybrid] [--keep FOLDER]

DATA has a folder for each retrieval set, in the form that `ranking.py` reads, and these files:

    conversations/conversations.jsonl   id, pages (path to text), turns (prompt, wanted, allowed)
    prompts/prompts.jsonl               text, of prompts that have nothing to do with any set
    vaults/foam.tar.xz                  the pages among which each conversation's are put
"""

import argparse
import gzip
import json
import shutil
import tarfile
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from gitmem import KnowledgeBase
from gitmem.model.frontmatter import compose
from tests.benchmarks.ranking import by_group


def read_lines(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def put(folder, pages):
    for path, text in pages.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


@contextmanager
def opened(folder, pages, mode):
    if not (folder / "gitmem.yaml").exists():
        put(folder, pages)
        KnowledgeBase.init(folder).close()
    with KnowledgeBase.open(folder) as kb:
        if mode == "hybrid":
            kb.config("semantic.enabled", "true", local=True)
            if notices := kb.reindex().notices:
                raise SystemExit(notices[0])
        yield kb


def conversations(data, work, mode):
    """Each has a base of its own. A turn's bytes are all that it is given, as a hook would."""
    with tarfile.open(data / "vaults" / "foam.tar.xz") as archive:
        files = [member for member in archive if member.name.endswith(".md")]
        others = {file.name: archive.extractfile(file).read().decode() for file in files}
    with opened(work / "foam", others, mode):
        pass
    counts = Counter()
    for conversation in read_lines(data / "conversations" / "conversations.jsonl"):
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(work / "foam", Path(scratch) / "base")
            put(folder, conversation["pages"])
            with KnowledgeBase.open(folder) as kb:
                kb.commit()
                for turn in conversation["turns"]:
                    result = kb.recall(turn["prompt"], conversation=conversation["id"], mode=mode)
                    counts.update(marks(turn, result))
    return {
        "Conversations: precision": f"{counts['right'] / max(counts['given'], 1):.2f}",
        "Conversations: recall": f"{counts['found'] / counts['wanted']:.2f}",
        "Turns that want nothing and get a page": f"{counts['disturbed'] / counts['quiet']:.1%}",
        "Bytes a turn": f"{counts['bytes'] / counts['turns']:,.0f}",
    }


def marks(turn, result):
    given, wanted = set(result.paths), set(turn["wanted"])
    return {
        "given": len(given),
        "right": len(given & {*wanted, *turn["allowed"]}),
        "wanted": len(wanted),
        "found": len(given & wanted),
        "quiet": int(not wanted),
        "disturbed": int(not wanted and bool(given)),
        "turns": 1,
        "bytes": len(result.context.encode()),
    }


def retrieval_set(dataset, prompts, work, mode):
    """Each question and each unrelated prompt is a conversation of its own."""
    documents = by_group(gzip.decompress((dataset / "corpus.jsonl.gz").read_bytes()).splitlines())
    relevant = defaultdict(set)
    for line in (dataset / "qrels.tsv").read_text(encoding="utf-8").splitlines():
        query, document, grade = line.split("\t")
        if int(grade):
            relevant[query].add(f"{document}.md")
    answered, sizes, disturbed = [], [], []
    seconds = Counter()
    for group, queries in by_group((dataset / "queries.jsonl").read_bytes().splitlines()).items():
        pages = {
            f"{each['id']}.md": compose(
                {"title": each["title"], "date": each.get("date")}, each["text"]
            )
            for each in documents[group]
        }
        with opened(work / dataset.name / group, pages, mode) as kb:
            disturbed += [bool(ask(kb, prompt, mode).paths) for prompt in prompts]
            for query in queries:
                with timed(seconds, "recall"):
                    result = ask(kb, query["text"], mode)
                with timed(seconds, "context"):
                    kb.context(query["text"], mode=mode)
                answered.append(not relevant[query["id"]].isdisjoint(result.paths))
                sizes.append(len(result.context.encode()))
    ratio = seconds["recall"] / seconds["context"]
    return {
        f"{dataset.name}: unrelated prompts that get a page": f"{mean(disturbed):.1%}",
        f"{dataset.name}: own questions that get a relevant page": f"{mean(answered):.2f}",
        f"{dataset.name}: bytes for such a question": f"{mean(sizes):,.0f}",
        f"{dataset.name}: CPU time, as a ratio to `context`": f"{ratio:.1f}",
    }


def ask(kb, prompt, mode):
    return kb.recall(prompt, conversation=uuid.uuid4().hex, mode=mode)


@contextmanager
def timed(seconds, name):
    start = time.process_time()
    yield
    seconds[name] += time.process_time() - start


def measure(data, sets, work, mode):
    prompts = [line["text"] for line in read_lines(data / "prompts" / "prompts.jsonl")]
    figures = conversations(data, work, mode)
    for name in sets:
        figures |= retrieval_set(data / name, prompts, work, mode)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sets", nargs="*", default=["locomo", "brainbench", "scifact"])
    parser.add_argument("--hybrid", action="store_true", help="recall with embeddings too")
    parser.add_argument("--keep", type=Path, help="keep the bases, and their vectors, here")
    options = parser.parse_args()
    mode = "hybrid" if options.hybrid else "keyword"
    with tempfile.TemporaryDirectory() as scratch:
        figures = measure(options.data, options.sets, options.keep or Path(scratch), mode)
    print(f"| | {mode} |\n| --- | --- |")
    for name, figure in figures.items():
        print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
