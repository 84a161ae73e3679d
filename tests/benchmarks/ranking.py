"""Ranking quality through the public API, beside SQLite FTS5 and stock Whoosh BM25F.

    python -m tests.benchmarks.ranking SET... [--hybrid] [--keep FOLDER]

A SET is a folder with `corpus.jsonl.gz` (id, title, text, maybe date and group), `queries.jsonl`
(id, text, maybe group) and `qrels.tsv` (query, document, grade). Each group is a base of its own.
"""

import argparse
import gzip
import json
import math
import re
import sqlite3
import statistics
import tempfile
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import gitmem.index  # noqa: F401  (silences the warnings that importing Whoosh draws)
from gitmem import KnowledgeBase
from gitmem.model.frontmatter import compose
from gitmem.recall.query import STOP_WORDS

DEPTH = 10


def ndcg_at_10(found, grades):
    def gain(values):
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:10]))

    return gain([grades.get(id, 0) for id in found]) / gain(sorted(grades.values(), reverse=True))


def recall_at_5(found, grades):
    return len(grades.keys() & found[:5]) / len(grades)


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


def evaluate(engine, dataset, work):
    """The mean nDCG@10 and R@5 over all the queries of a set."""
    documents = by_group(gzip.decompress((dataset / "corpus.jsonl.gz").read_bytes()).splitlines())
    grades = defaultdict(dict)
    for line in (dataset / "qrels.tsv").read_text(encoding="utf-8").splitlines():
        query, document, grade = line.split("\t")
        if int(grade):
            grades[query][document] = int(grade)
    scores = []
    for group, queries in by_group((dataset / "queries.jsonl").read_bytes().splitlines()).items():
        with engine(documents[group], work / dataset.name / group) as search:
            answers = [(search(query["text"]), grades[query["id"]]) for query in queries]
        scores += [(ndcg_at_10(*answer), recall_at_5(*answer)) for answer in answers if answer[1]]
    return [statistics.mean(column) for column in zip(*scores, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--hybrid", action="store_true", help="also rank with embeddings")
    parser.add_argument("--keep", type=Path, help="keep the bases, and their vectors, here")
    options = parser.parse_args()
    engines = {"SQLite FTS5": fts5_engine, "Whoosh BM25F": whoosh_engine}
    engines["gitmem, keyword"] = gitmem_engine
    if options.hybrid:
        engines["gitmem, hybrid"] = hybrid_engine
    columns = [f"{path.name} {metric}" for path in options.sets for metric in ("nDCG@10", "R@5")]
    print("| |", " | ".join(columns), "|\n" + "| --- " * (len(columns) + 1) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, engine in engines.items():
            work = options.keep or Path(scratch)
            means = [mean for path in options.sets for mean in evaluate(engine, path, work)]
            print(f"| {name} |", " | ".join(f"{mean:.3f}" for mean in means), "|", flush=True)


if __name__ == "__main__":
    main()
