"""What a prompt gets when no search stands behind it: the newest team and personal notes."""

from __future__ import annotations

from gitmem.config.recall import ContextSettings
from gitmem.index.passages import strip_bookkeeping
from gitmem.model import frontmatter, layout
from gitmem.model.fence import defuse, fence
from gitmem.model.paths import join
from gitmem.model.sections import split_sections
from gitmem.recall.corpus import Corpus
from gitmem.recall.findings import standing_text
from gitmem.recall.lifecycle import ACTIVE
from gitmem.recall.packing import GAP, NOTHING, Packed, joined, share, size_of
from gitmem.recall.scope import foreign_findings

_NOTICE_BYTES = 64


def fallback(corpus: Corpus, agent: str, project: str, total: int | None) -> Packed:
    """Each file keeps to its own budget, and together they keep to `total` bytes."""
    files = [("Team Notes", "notes", layout.DIGEST)]
    files += [("Personal Memory", "personal", layout.personal_file(agent))] if agent else []
    found = [(title, kind, row) for title, kind, path in files for row in active_rows(corpus, path)]
    each = corpus.settings.of(ContextSettings).fallback_bytes
    foreign = foreign_findings(corpus, project) if project else set()
    parts = [_newest(corpus, foreign, *file, each) for file in found]
    wants = [size_of(part.text) + len(GAP) for part in parts]
    if total is None or sum(wants) <= total:
        return joined(parts)
    sizes = zip(found, share(wants, total), strict=True)
    return joined([_newest(corpus, foreign, *file, size - len(GAP)) for file, size in sizes])


def active_rows(corpus: Corpus, path: str) -> list[int]:
    """A well-known file in the base, and in the private source that the caller has open."""
    rows = (corpus.row(join(repo.prefix, path)) for repo in corpus.repos if not repo.is_mount)
    return [row for row in rows if row is not None and corpus.status[row] == ACTIVE]


def _newest(
    corpus: Corpus, foreign: set[int], title: str, kind: str, row: int, size: int
) -> Packed:
    path, heading = corpus.path(row), f"## {title}{GAP}"
    sections = _sections(
        frontmatter.split(standing_text(corpus, row, foreign)).body, 2 + (kind != "notes")
    )
    room = size - size_of(heading) - _NOTICE_BYTES
    left = room - size_of(fence(kind, path, ""))
    shown: list[str] = []
    for section in sections[: corpus.settings.of(ContextSettings).fallback_sections]:
        left -= size_of(section) + len(GAP)
        if left < 0 and shown:
            break
        shown.append(section)
    if not shown or not (block := fence(kind, path, GAP.join(shown), room)):
        return NOTHING
    rest = len(sections) - len(shown)
    notice = f"{GAP}{rest} older section{'s' * (rest != 1)} not shown; search to find more."
    return Packed(heading + block + notice * bool(rest), [path])


def _sections(body: str, level: int) -> list[str]:
    """Newest first: by the date in the heading, else by place, as these files grow at the end."""
    sections = split_sections(body, level)
    if all(section.level < 2 for section in sections):
        sections = split_sections(body, level + 1)
    dated, day = [], ""
    for place, section in enumerate(sections):
        day = section.day or day
        is_bare = section.level == 1 or section.title.startswith("Digest ")
        if section.content.strip() or not (is_bare or section.level == 0):
            dated.append((day, place, defuse(strip_bookkeeping(str(section))).strip()))
    return [text for _, _, text in sorted(dated, reverse=True)]
