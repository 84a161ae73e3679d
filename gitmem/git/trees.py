"""Reading, comparing and editing trees, in time that follows the change and not the tree.

A tree is kept as the list of its raw records, `mode name NUL id`. Parsing each record, as dulwich
does, costs 87 ms per commit in a folder of 10,000 pages.
"""

from __future__ import annotations

import re
import threading
from bisect import bisect_left
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping

from gitmem.git.objects import TREE, Objects
from gitmem.model.changes import Change, Entry
from gitmem.model.paths import decode_path, encode_path

FOLDER = 0o40000
_RECORD = re.compile(rb"[^\0]+\0.{20}", re.DOTALL)
_CACHED_RECORDS = 400_000


class Trees:
    """Trees by id. `None` stands for the empty tree."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._cache: OrderedDict[str, list[bytes]] = OrderedDict()
        self._cached = 0
        self._lock = threading.Lock()

    def entry(self, tree: str | None, path: str) -> Entry | None:
        """What stands at `path`. A folder has the mode `FOLDER`."""
        found = Entry(tree, FOLDER) if tree else None
        for name in encode_path(path).split(b"/") if path else ():
            if found is None or found.mode != FOLDER:
                return None
            records = self._records(found.blob)
            at = _position(records, name)
            found = None if at is None else _parse(records[at])[1]
        return found

    def children(self, tree: str | None) -> dict[str, Entry]:
        return dict(map(_parse, self._records(tree)))

    def respell(self, tree: str | None, path: str, form: Callable[[str], str]) -> str:
        """`path`, with each name that exists under another spelling of the same `form` as that."""
        names = []
        for name in path.split("/"):
            found = self.entry(tree, name)
            if found is None:
                alike = (
                    item for item in self.children(tree).items() if form(item[0]) == form(name)
                )
                name, found = next(alike, (name, None))
            names.append(name)
            tree = found.blob if found and found.mode == FOLDER else None
        return "/".join(names)

    def diff(self, old: str | None, new: str | None, prefix: str = "") -> Iterator[Change]:
        """The files that differ. Folders with the same id are not opened."""
        todo = [(old, new, prefix)] if old != new else []
        while todo:
            old, new, prefix = todo.pop()
            if old is None:
                # The same, but quicker, where a whole commit is listed.
                for name, entry in self.children(new).items():
                    if entry.mode == FOLDER:
                        todo.append((None, entry.blob, f"{prefix}{name}/"))
                    else:
                        yield Change(prefix + name, None, entry)
                continue
            before, after = set(self._records(old)), set(self._records(new))
            gone, come = dict(map(_parse, before - after)), dict(map(_parse, after - before))
            for name in gone.keys() | come.keys():
                old_file, old_folder = _file_or_folder(gone.get(name))
                new_file, new_folder = _file_or_folder(come.get(name))
                if old_file != new_file:
                    yield Change(prefix + name, old_file, new_file)
                if old_folder != new_folder:
                    todo.append((old_folder, new_folder, f"{prefix}{name}/"))

    def edit(self, tree: str | None, files: Mapping[str, Entry | None]) -> str:
        """The tree with these files set, or removed where `None`. Emptied folders go."""
        edits = {encode_path(path): entry for path, entry in files.items()}
        return self._edit(tree, edits) or self._objects.add(TREE, b"")

    def _edit(self, tree: str | None, files: Mapping[bytes, Entry | None]) -> str | None:
        here: dict[bytes, Entry | None] = {}
        below: dict[bytes, dict[bytes, Entry | None]] = defaultdict(dict)
        for path, entry in files.items():
            name, slash, rest = path.partition(b"/")
            (below[name] if slash else here)[rest if slash else name] = entry
        records = list(self._records(tree))
        added = []
        for name in here.keys() | below.keys():
            at = _position(records, name)
            file, folder = _file_or_folder(None if at is None else _parse(records.pop(at))[1])
            file = here.get(name, file)
            folder = self._edit(folder, below[name]) if name in below else folder
            if file and folder:
                raise ValueError(f"{decode_path(name)} would be both a file and a folder")
            if entry := (Entry(folder, FOLDER) if folder else file):
                added.append(b"%o %s\0%s" % (entry.mode, name, bytes.fromhex(entry.blob)))
        for record in sorted(added, key=order_of):
            records.insert(bisect_left(records, order_of(record), key=order_of), record)
        if not records:
            return None
        edited = self._objects.add(TREE, b"".join(records))
        self._remember(edited, records)
        return edited

    def _records(self, tree: str | None) -> list[bytes]:
        if tree is None:
            return []
        with self._lock:
            if (records := self._cache.get(tree)) is not None:
                self._cache.move_to_end(tree)
                return records
        records = _RECORD.findall(self._objects.get(tree)[1])
        self._remember(tree, records)
        return records

    def _remember(self, tree: str, records: list[bytes]) -> None:
        with self._lock:
            if tree not in self._cache:
                self._cache[tree] = records
                self._cached += len(records) + 4
            while self._cached > _CACHED_RECORDS and len(self._cache) > 2:
                self._cached -= len(self._cache.popitem(last=False)[1]) + 4


def _parse(record: bytes) -> tuple[str, Entry]:
    mode, _, name = record[:-21].partition(b" ")
    return decode_path(name), Entry(record[-20:].hex(), int(mode, 8))


def order_of(record: bytes) -> bytes:
    """Git sorts a folder as if its name ended in a slash."""
    mode, _, name = record[:-21].partition(b" ")
    return name + b"/" if mode.lstrip(b"0") == b"40000" else name


def _position(records: list[bytes], name: bytes) -> int | None:
    for key in (name, name + b"/"):
        at = bisect_left(records, key, key=order_of)
        if at < len(records) and order_of(records[at]) == key:
            return at
    return None


def _file_or_folder(entry: Entry | None) -> tuple[Entry | None, str | None]:
    return (None, entry.blob) if entry and entry.mode == FOLDER else (entry, None)
