import sqlite3
from contextlib import closing

import pytest

from gitmem.replica.path_events import Arrived, Behind, Displaced, Dropped, Revived, StaleSave
from gitmem.worktree.seen import Seen, Update

# The table and the rows as release a260d12 writes them.
TABLE = "CREATE TABLE remarks (kind, path, time, value, PRIMARY KEY (kind, path, value))"
ROWS = [
    ("behind", "", Behind("a b.md", 5, "")),
    ("behind", "it cannot be written", Behind("a b.md", 5, "it cannot be written")),
    ("displaced", "f00d aaa 17 42", Displaced("a b.md", 5, "f00d", "aaa", 17, 42)),
    ("dropped", "aaa bbb", Dropped("a b.md", 5, "aaa", "bbb")),
    ("dropped", "aaa ", Dropped("a b.md", 5, "aaa", "")),
    ("arrived", "123", Arrived("a b.md", 5, "123")),
    ("stale_save", "aaa bbb", StaleSave("a b.md", 5, "aaa", "bbb")),
    ("revived", "aaa", Revived("a b.md", 5, "aaa")),
]


@pytest.mark.parametrize(("kind", "value", "event"), ROWS)
def test_events_are_read_and_written_as_the_first_release_stores_them(tmp_path, kind, value, event):
    file, row = tmp_path / "seen.sqlite", (kind, b"a b.md", 5, value)
    with closing(sqlite3.connect(file, isolation_level=None)) as older, closing(Seen(file)) as seen:
        older.execute(TABLE)
        older.execute("INSERT INTO remarks VALUES (?, ?, ?, ?)", row)
        assert seen.path_events(type(event)) == [event]
        seen.forget([event])
        assert older.execute("SELECT * FROM remarks").fetchall() == []
        seen.record(Update(added=[event]), None)
        assert older.execute("SELECT * FROM remarks").fetchall() == [row]
