"""Finding the pages that say the same. Only pages that share a key are compared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from rapidfuzz.distance import Indel

from gitmem.features.review.pages import Memory, body_of, newest_first
from gitmem.model import vocabulary as known
from gitmem.model.claims import families_of, stem
from gitmem.model.gist import gist
from gitmem.model.judgement import topics_of
from gitmem.recall.corpus import Corpus
from gitmem.recall.resemblance import is_same_text

_OPENING_CHARS = 300
_TELLING_TOPICS = 2
_NEARLY_ALL = 0.95
_MOST_WORDS = 5000
_MOST_GROUPS = 8
"""Among pages with one title, each is compared with this many unlike ones at most."""
_IDLE = frozenset(("we", "our", "that", "now", "just", "also", "currently", "actually"))
_WEIGHTY = known.NEGATIONS | known.ENDINGS | frozenset().union(*known.OPPOSITES)


def duplicates_among(corpus: Corpus, memories: list[Memory]) -> list[list[Memory]]:
    """Groups of copies. The first of each reaches all whom the others do."""
    groups = [
        group
        for alike in _sharing(memories, lambda one: _opening(corpus, one))
        for same in _sharing(alike, lambda one: _whole(corpus, one))
        for group in _by_reach(corpus, same)
    ]
    grouped = {memory for group in groups for memory in group}
    others = (memory for memory in memories if memory not in grouped and not memory.is_short)
    for namesakes in _sharing(others, lambda one: (one.title.casefold(), one.project, one.agent)):
        for near in _near_copies(corpus, namesakes):
            groups += _by_reach(corpus, near)
    return groups


def _sharing(
    memories: Iterable[Memory], key_of: Callable[[Memory], Hashable]
) -> Iterator[list[Memory]]:
    """The sets of two or more that share a key. The key `None` is shared with nothing."""
    by_key: dict[Hashable, list[Memory]] = defaultdict(list)
    for memory in memories:
        by_key[key_of(memory)].append(memory)
    return (found for key, found in by_key.items() if key is not None and len(found) > 1)


def _opening(corpus: Corpus, memory: Memory) -> int:
    """A cheap key, which spares most long pages from being read through."""
    words = _wording(body_of(corpus, memory.row)[:_OPENING_CHARS])
    return hash(words[: _OPENING_CHARS // 15])


def _whole(corpus: Corpus, memory: Memory) -> Hashable:
    body = body_of(corpus, memory.row)
    if not memory.is_short:
        return hash(gist(body))
    if len(topics_of(body)) < _TELLING_TOPICS or not _is_prose(body):
        return None
    # A few words, such as "No known issues", mean another thing under another title.
    page = corpus.page_at(memory.row).body
    is_titled = not is_same_text(page, f"# -\n{body}") and page.strip() != body
    return _wording(body), memory.title.casefold() if is_titled else ""


def _is_prose(body: str) -> bool:
    """False for what a template leaves in a page: headings, and embeds of other pages."""
    lines = (line.strip() for line in body.splitlines())
    return any(line and not line.startswith(("#", "![[", "{{")) for line in lines)


def _wording(text: str) -> tuple[str, ...]:
    """The gist, less idle words, and with plurals and third persons as their stems."""
    words = (word for word in gist(text).split() if word not in _IDLE)
    return tuple(stem(word) if word.endswith("s") else word for word in words)


def _near_copies(corpus: Corpus, namesakes: list[Memory]) -> Iterator[list[Memory]]:
    """Long pages with one title that differ in a few words, none a value or a denial."""
    groups: list[tuple[list[str], list[Memory]]] = []
    for memory in namesakes:
        words = gist(body_of(corpus, memory.row)).split()
        recent = groups[-_MOST_GROUPS:] if len(words) <= _MOST_WORDS else []
        group = next((found for theirs, found in recent if _is_near(words, theirs)), None)
        if group is None:
            groups.append((words, [memory]))
        else:
            group.append(memory)
    return (group for _, group in groups if len(group) > 1)


def _is_near(ours: list[str], theirs: list[str]) -> bool:
    if not Indel.normalized_similarity(ours, theirs, score_cutoff=_NEARLY_ALL):
        return False
    edits = Indel.editops(ours, theirs)
    changed = (ours[e.src_pos] if e.tag == "delete" else theirs[e.dest_pos] for e in edits)
    return all(w.isalpha() and w not in _WEIGHTY and not families_of(w) for w in changed)


def _by_reach(corpus: Corpus, copies: list[Memory]) -> list[list[Memory]]:
    """A copy in another project, or that another agent has, is not spare."""
    groups: dict[tuple[str, str], list[list[Memory]]] = defaultdict(list)
    for memory in sorted(newest_first(corpus, copies), key=_narrowness):
        scopes = ((p, a) for p in ("", memory.project) for a in ("", memory.agent))
        wider = (group for scope in scopes for group in groups[scope] if group[0].covers(memory))
        if group := next(wider, None):
            group.append(memory)
        else:
            groups[memory.project, memory.agent].append([memory])
    return [group for found in groups.values() for group in found if len(group) > 1]


def _narrowness(memory: Memory) -> int:
    return bool(memory.project) + bool(memory.agent) + memory.is_private + (not memory.is_rule)
