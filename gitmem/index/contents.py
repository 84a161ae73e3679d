"""The rest of a Whoosh index: its schema, stored fields and table of contents."""

from __future__ import annotations

import pickle
import re
import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from whoosh import analysis, fields, formats
from whoosh.codec.whoosh3 import W3Codec, W3Segment
from whoosh.filedb.filestore import RamStorage
from whoosh.index import TOC

from gitmem.index.segment import Segment
from gitmem.index.term_table import FIELD
from gitmem.index.view import Part

_TOC_NAME = re.compile(r"_MAIN_(\d+)\.toc")


def side_files(segment: Segment) -> dict[str, bytes]:
    """A segment's other files, by suffix. A page's path is stored with its first unit."""
    # As Whoosh's `VarBytesColumn` has it: the values, each unit's size, and the sizes' type.
    values = [zlib.compress(pickle.dumps({"path": path}, 2), 0, 9) for path in segment.paths]
    sizes = np.zeros(len(segment.lengths), ">u2")
    sizes[segment.first_units] = list(map(len, values))
    column = b"".join([*values, sizes.tobytes(), b"H"])
    return {W3Codec.POSTS_EXT: b"", f"._stored{W3Codec.COLUMN_EXT}": column}


def table_of_contents(parts: Sequence[Part], old_files: Iterable[str]) -> tuple[str, bytes]:
    """The name and bytes of the generation after the one among `old_files`."""
    numbers = [int(match[1]) for name in old_files if (match := _TOC_NAME.fullmatch(name))]
    text = fields.FieldType(formats.Existence(), analysis.SpaceSeparatedTokenizer())
    schema = fields.Schema(path=fields.STORED, **{FIELD: text})
    storage = RamStorage()
    TOC(schema, list(map(_described, parts)), max(numbers, default=0) + 1).write(storage, "MAIN")
    [(name, data)] = storage.files.items()
    return name, data


def _described(part: Part) -> W3Segment:
    segment, live = part
    deleted = set(np.flatnonzero(np.repeat(~live, segment.unit_counts)).tolist())
    described = W3Segment(W3Codec(), "MAIN", len(segment.lengths), segment.name, deleted or None)
    described._fieldlengths = {}
    return described
