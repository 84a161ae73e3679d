"""How a tool says what its write did."""

from __future__ import annotations

from collections.abc import Iterable

from gitmem.core.session import Written
from gitmem.features.similar import Similar
from gitmem.model.fence import defuse, fence


def outcome(written: Written, verb: str, what: str = "") -> str:
    warnings = [f"{defuse(notice)} Tell the user." for notice in written.notices]
    return " ".join([_what_happened(written, verb, what), *warnings])


def _what_happened(written: Written, verb: str, what: str) -> str:
    what = defuse(what or written.path)
    if written.proposal:
        return (
            f"This change is not yet stored: {defuse(written.path)} needs its owner's approval. "
            f"Tell the user that it waits for `gitmem proposal approve {written.proposal}`."
        )
    if not written.changed:
        return f"Already stored: {what} with this content. Nothing changed."
    return f"{verb} {what} (commit {(written.commit or '')[:12]})."


def listed(heading: str, found: Iterable[Similar]) -> str:
    """Pages or rules under a heading, fenced since others wrote them; `""` if there are none."""
    rows = (filter(None, [one.path, one.date, one.relation, one.title]) for one in found)
    return quoted(heading, map(" | ".join, rows))


def quoted(heading: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    return body and f"{defuse(heading)}\n{fence('memory', 'list', body)}"


def joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))
