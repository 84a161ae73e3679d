"""Embeddings kept on disk by model and by content, so that no text is embedded twice."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from array import array
from collections.abc import Sequence
from pathlib import Path

from gitmem.recall.database import transact
from gitmem.recall.encoder import Encoder

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, vector BLOB);
    CREATE TABLE IF NOT EXISTS pages (id INTEGER PRIMARY KEY, passages BLOB);
"""
_AMONG = "id IN (SELECT value FROM json_each(?))"
_WAIT_SECONDS = 10


def content_id(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


class VectorCache:
    """A page's vectors are those of its passages, end to end."""

    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self._path = folder / f"{encoder.identity}.sqlite"
        self._encoder = encoder

    def load(self, pages: Sequence[int]) -> dict[int, bytes]:
        """The vectors of those of these pages that have been embedded."""

        def read(connection: sqlite3.Connection) -> dict[int, bytes]:
            rows = connection.execute(f"SELECT * FROM pages WHERE {_AMONG}", [json.dumps(pages)])
            lists = {page: array("q", passages) for page, passages in rows}
            vectors = self._vectors(connection, [one for ids in lists.values() for one in ids])
            return {
                page: b"".join(map(vectors.__getitem__, ids))
                for page, ids in lists.items()
                if all(map(vectors.__contains__, ids))
            }

        return transact(self._path, _SCHEMA, read, wait=_WAIT_SECONDS) or {}

    def embed(self, texts: Sequence[str], page: int | None = None) -> bytes:
        """The vectors of these passages, which are all of `page` if that is given."""
        ids = list(map(content_id, texts))
        known = transact(self._path, _SCHEMA, lambda db: self._vectors(db, ids), wait=_WAIT_SECONDS)
        vectors = dict(known or {})
        for one, text in zip(ids, texts, strict=True):
            if one not in vectors:
                vectors[one] = self._encoder.encode(text).tobytes()

        def write(connection: sqlite3.Connection) -> None:
            fresh = [item for item in vectors.items() if item[0] not in (known or ())]
            connection.executemany("REPLACE INTO passages VALUES (?, ?)", fresh)
            if page is not None:
                connection.execute("REPLACE INTO pages VALUES (?, ?)", (page, array("q", ids)))

        transact(self._path, _SCHEMA, write, wait=_WAIT_SECONDS)
        return b"".join(map(vectors.__getitem__, ids))

    def _vectors(self, connection: sqlite3.Connection, ids: Sequence[int]) -> dict[int, bytes]:
        query = f"SELECT * FROM passages WHERE {_AMONG} AND length(vector) = ?"
        return dict(connection.execute(query, [json.dumps(ids), self._encoder.dimension]))
