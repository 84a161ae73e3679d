"""Ranking quality through the public API, beside textbook BM25, SQLite FTS5 and stock Whoosh BM25F.

    python -m tests.benchmarks.ranking SET[:KIND]... [--only ENGINE]... [--hybrid] [--keep FOLDER]

A SET is a folder with `corpus.jsonl.gz` (id, title, text, maybe date and group), `queries.jsonl`
(id, text, maybe group) and `qrels.tsv` (query, document, grade). Each group is a base of its own.
A name that ends in a language's code, as `xquad-de` does, tells textbook BM25 how to stem.

KIND makes long queries from a set. `halves` cuts the first half off some documents, and asks with
it for the rest. `pasted` puts a generated log before each of the set's questions.
"""

import argparse
import gzip
import json
import math
import random
import re
import sqlite3
import statistics
import tempfile
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import Stemmer

import gitmem.index  # noqa: F401  (silences the warnings that importing Whoosh draws)
from gitmem import KnowledgeBase
from gitmem.model.frontmatter import compose
from gitmem.model.languages import STEMMERS
from gitmem.recall.query import STOP_WORDS

DEPTH = 10
HALVED = 200


def ndcg_at_10(found, grades):
    def gain(values):
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:10]))

    return gain([grades.get(id, 0) for id in found]) / gain(sorted(grades.values(), reverse=True))


def recall_at_5(found, grades):
    return len(grades.keys() & found[:5]) / len(grades)


def first_is_right(found, grades):
    return bool(found) and found[0] in grades


METRICS = {"nDCG@10": ndcg_at_10, "R@5": recall_at_5, "P@1": first_is_right}


def keywords(query):
    """The peers get the query without its stop words, as gitmem does."""
    words = re.findall(r"[^\W_]+", query.lower())
    return [word for word in words if word not in STOP_WORDS] or words


@contextmanager
def gitmem_engine(documents, folder, mode="keyword"):
    if not (folder / "gitmem.yaml").exists():
        for document in documents:
            file = folder / f"{document['id']}.md"
            file.parent.mkdir(parents=True, exist_ok=True)
            meta = {"title": document["title"], "date": document.get("date")}
            file.write_text(compose(meta, document["text"]), encoding="utf-8")
        KnowledgeBase.init(folder).close()
    with KnowledgeBase.open(folder) as kb:
        if mode == "hybrid":
            kb.config("semantic.enabled", "true", local=True)
            if notices := kb.reindex().notices:
                raise SystemExit(notices[0])
        yield lambda query: [
            hit.path.removesuffix(".md") for hit in kb.search(query, limit=DEPTH, mode=mode).hits
        ]


def hybrid_engine(documents, folder):
    return gitmem_engine(documents, folder, "hybrid")


@contextmanager
def bm25_engine(documents, folder):
    """Snowball stems, k1 1.2 and b 0.75. A word counts as often as the query has it."""
    language = folder.parent.name.partition(".")[0].rpartition("-")[2]
    stems = Stemmer.Stemmer(STEMMERS.get(language, "english")).stemWords
    postings, lengths = defaultdict(dict), {}
    for document in documents:
        terms = stems(keywords(f"{document['title']} {document['text']}"))
        lengths[document["id"]] = len(terms)
        for term, count in Counter(terms).items():
            postings[term][document["id"]] = count
    mean = statistics.mean(lengths.values())

    def search(query):
        scores = Counter()
        for term, repeats in Counter(stems(keywords(query))).items():
            found = postings[term]
            weight = repeats * math.log(1 + (len(lengths) - len(found) + 0.5) / (len(found) + 0.5))
            for id, count in found.items():
                scores[id] += weight * count / (count + 1.2 * (0.25 + 0.75 * lengths[id] / mean))
        return [id for id, _ in scores.most_common(DEPTH)]

    yield search


@contextmanager
def fts5_engine(documents, folder):
    select = f"SELECT id FROM pages WHERE pages MATCH ? ORDER BY bm25(pages, 0, 2, 1) LIMIT {DEPTH}"
    with closing(sqlite3.connect(":memory:")) as database:
        columns = "id UNINDEXED, title, text, tokenize='porter unicode61'"
        database.execute(f"CREATE VIRTUAL TABLE pages USING fts5({columns})")
        database.executemany("INSERT INTO pages VALUES (:id, :title, :text)", documents)
        yield lambda query: [
            id
            for (id,) in database.execute(select, [" OR ".join(map(json.dumps, keywords(query)))])
        ]


@contextmanager
def whoosh_engine(documents, folder):
    from whoosh import analysis, fields, index, qparser

    stemmed = {name: fields.TEXT(analysis.StemmingAnalyzer()) for name in ("title", "text")}
    schema = fields.Schema(id=fields.STORED, **stemmed)
    parser = qparser.MultifieldParser(list(stemmed), schema, group=qparser.OrGroup)
    with tempfile.TemporaryDirectory() as place:
        stock = index.create_in(place, schema)
        with stock.writer() as writer:
            for document in documents:
                writer.add_document(**{name: document[name] for name in ("id", *stemmed)})
        with stock.searcher() as searcher:
            yield lambda query: [
                hit["id"]
                for hit in searcher.search(parser.parse(" ".join(keywords(query))), limit=DEPTH)
            ]


def by_group(lines):
    groups = defaultdict(list)
    for item in map(json.loads, lines):
        groups[item.get("group", "all")].append(item)
    return groups


def read_set(dataset):
    """For each group: its documents, and its questions, each with the grade of each answer."""
    documents = by_group(gzip.decompress((dataset / "corpus.jsonl.gz").read_bytes()).splitlines())
    grades = defaultdict(dict)
    for line in (dataset / "qrels.tsv").read_text(encoding="utf-8").splitlines():
        query, document, grade = line.split("\t")
        if int(grade):
            grades[query][document] = int(grade)
    for group, queries in by_group((dataset / "queries.jsonl").read_bytes().splitlines()).items():
        questions = [(one["text"], grades[one["id"]]) for one in queries if grades[one["id"]]]
        yield group, documents[group], questions


def halves(documents, questions):
    documents = [dict(document, title="") for document in documents]
    questions = []
    for document in random.Random(1).sample(documents, min(HALVED, len(documents))):
        words = document["text"].split(" ")
        document["text"] = " ".join(words[len(words) // 2 :])
        questions.append((" ".join(words[: len(words) // 2]), {document["id"]: 1}))
    return documents, questions


def pasted(documents, questions):
    chance = random.Random(1)
    events = [
        "INFO worker {} started processing the batch of records",
        "WARN connection to the database timed out after {} ms, retrying",
        "ERROR request {} failed: the server closed the connection",
        "DEBUG cache lookup for key {} returned no result",
    ]

    def line():
        event = chance.choice(events).format(chance.randrange(1000))
        return f"12:{chance.randrange(60):02}:{chance.randrange(60):02} {event}\n"

    logs = ("".join(line() for _ in range(40)) for _ in questions)
    pairs = zip(logs, questions, strict=True)
    return documents, [(f"{log}\n{text}", grades) for log, (text, grades) in pairs]


KINDS = {
    "": lambda documents, questions: (documents, questions),
    "halves": halves,
    "pasted": pasted,
}


def evaluate(engine, name, work):
    """The mean of each metric over all the queries of `SET[:KIND]`."""
    kind = next((kind for kind in KINDS if name.endswith(f":{kind}")), "")
    dataset = Path(name.removesuffix(f":{kind}"))
    folder = work / (dataset.name + (".halves" if kind == "halves" else ""))
    scores = []
    for group, documents, questions in read_set(dataset):
        documents, questions = KINDS[kind](documents, questions)
        with engine(documents, folder / group) as search:
            answers = [(search(text), grades) for text, grades in questions]
        scores += [[metric(*answer) for metric in METRICS.values()] for answer in answers]
    return [statistics.fmean(column) for column in zip(*scores, strict=True)]


def main():
    engines = {"bm25": bm25_engine, "fts5": fts5_engine, "whoosh": whoosh_engine}
    engines |= {"keyword": gitmem_engine, "hybrid": hybrid_engine}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="+", metavar="SET[:KIND]")
    parser.add_argument("--only", action="append", choices=engines, help="rank with this engine")
    parser.add_argument("--hybrid", action="store_true", help="also rank with embeddings")
    parser.add_argument("--keep", type=Path, help="keep the bases, and their vectors, here")
    options = parser.parse_args()
    chosen = options.only or [name for name in engines if options.hybrid or name != "hybrid"]
    print("| Set | Engine |", " | ".join(METRICS), "|\n" + "| --- " * (len(METRICS) + 2) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            for engine in chosen:
                means = evaluate(engines[engine], name, options.keep or Path(scratch))
                figures = " | ".join(f"{mean:.3f}" for mean in means)
                print(f"| {Path(name).name} | {engine} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
