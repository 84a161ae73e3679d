"""Trees as plain mappings from a path to its text, or to its text and mode."""

from gitmem.merge.trees import merge_trees
from gitmem.model.changes import REGULAR, Change, Entry, blob_id

LINK = 0o120000


class Store:
    def __init__(self):
        self.blobs = {}

    def entry(self, value):
        if value is None:
            return None
        text, mode = value if isinstance(value, tuple) else (value, REGULAR)
        self.blobs[blob := blob_id(text.encode())] = text.encode()
        return Entry(blob, mode)

    def changes(self, old, new):
        paths = [path for path in old | new if old.get(path) != new.get(path)]
        return [
            Change(path, self.entry(old.get(path)), self.entry(new.get(path))) for path in paths
        ]

    def merge(self, base, ours, theirs, accepts=lambda path, data: True):
        """The merged tree and the outcome, which must be the same from either side."""
        sides = [self.changes(base, ours), self.changes(base, theirs)]
        rest = (self.blobs.__getitem__, accepts, lambda path: self.entry(base.get(path)))
        outcome = merge_trees(*sides, *rest)
        assert outcome == merge_trees(*reversed(sides), *rest)
        self.blobs |= outcome.blobs
        tree = dict(base)
        for path, entry in outcome.files.items():
            if entry is None:
                del tree[path]
            else:
                text = self.blobs[entry.blob].decode()
                tree[path] = text if entry.mode == REGULAR else (text, entry.mode)
        return tree, outcome
