"""Other search engines. Each builds an index on disk, and gives the top ten with snippets.

They are handed the pages already read, and index them whole.
"""

import json
import sqlite3
from contextlib import closing

import gitmem.index  # noqa: F401  (silences the warnings that importing Whoosh draws)
from tests.benchmarks.speed.pages import keywords


class Fts5:
    name = "SQLite FTS5"
    # By `rank`, FTS5 sorts by itself and cuts only the ten snippets.
    _SELECT = """SELECT path, snippet(pages, 1, '[', ']', '…', 40) FROM pages
        WHERE pages MATCH ? ORDER BY rank LIMIT 10"""

    def __init__(self, folder, pages):
        self._database = sqlite3.connect(folder / "fts5.sqlite")

    @staticmethod
    def build(folder, pages):
        with closing(sqlite3.connect(folder / "fts5.sqlite")) as database, database:
            columns = "path UNINDEXED, text, tokenize='porter unicode61'"
            database.execute(f"CREATE VIRTUAL TABLE pages USING fts5({columns})")
            database.executemany("INSERT INTO pages VALUES (?, ?)", pages.items())
            database.execute("INSERT INTO pages (pages) VALUES ('optimize')")

    def search(self, question):
        match = " OR ".join(map(json.dumps, keywords(question)))
        return self._database.execute(self._SELECT, [match]).fetchall()

    def close(self):
        self._database.close()


class Whoosh:
    name = "stock Whoosh"

    def __init__(self, folder, pages):
        from whoosh import index, qparser

        self._pages = pages
        self._searcher = index.open_dir(folder).searcher()
        self._parser = qparser.QueryParser("text", self._searcher.schema, group=qparser.OrGroup)

    @staticmethod
    def build(folder, pages):
        from whoosh import analysis, fields, index

        schema = fields.Schema(path=fields.STORED, text=fields.TEXT(analysis.StemmingAnalyzer()))
        with index.create_in(folder, schema).writer() as writer:
            for path, text in pages.items():
                writer.add_document(path=path, text=text)

    def search(self, question):
        hits = self._searcher.search(self._parser.parse(" ".join(keywords(question))), limit=10)
        return [hit.highlights("text", self._pages[hit["path"]], top=1) for hit in hits]

    def close(self):
        self._searcher.close()


class Tantivy:
    name = "tantivy"

    def __init__(self, folder, pages):
        import tantivy

        self._index = tantivy.Index.open(str(folder))
        self._searcher = self._index.searcher()
        self._snippets = tantivy.SnippetGenerator.create

    @staticmethod
    def build(folder, pages):
        import tantivy

        schema = tantivy.SchemaBuilder()
        schema.add_text_field("path", stored=True, tokenizer_name="raw")
        schema.add_text_field("text", stored=True, tokenizer_name="en_stem")
        writer = tantivy.Index(schema.build(), path=str(folder)).writer(num_threads=1)
        for path, text in pages.items():
            writer.add_document(tantivy.Document(path=path, text=text))
        writer.commit()
        writer.wait_merging_threads()

    def search(self, question):
        query = self._index.parse_query(" ".join(keywords(question)), ["text"])
        hits = self._searcher.search(query, 10, count=False).hits
        snippets = self._snippets(self._searcher, query, self._index.schema, "text")
        return [snippets.snippet_from_doc(self._searcher.doc(at)).fragment() for _, at in hits]

    def close(self):
        del self._searcher, self._index
