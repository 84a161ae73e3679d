"""The tools `kb_remember` and `kb_forget`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pydantic import AliasChoices, Field

from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase
from gitmem.mcp.catalogue import Scoped, tool
from gitmem.mcp.outcomes import joined, listed, outcome, quoted
from gitmem.model.fence import defuse

_NAMES = AliasChoices("text", "path", "slug", "path_or_text")
"""A model that has a path at hand tends to call the argument so."""


@tool("changes")
def kb_remember(
    kb: KnowledgeBase,
    text: str,
    rule: Annotated[bool, Field(description="How to work from now on.")] = False,
    everywhere: bool = False,
    replaces: Annotated[str, Field(description="The path that it corrects.")] = "",
    cites: Annotated[Sequence[str], Field(description="Files that it is about.")] = (),
) -> Scoped:
    """Keep one finding, decision or rule for later conversations."""
    old = replaces and Internal(kb).slugs.locate(replaces)
    stored = kb.remember(text, rule=rule, everywhere=everywhere, replaces=old or None, cites=cites)
    if stored.superseded_by:
        reply = (
            f"NOT stored: {stored.path} said this, and {stored.superseded_by} has replaced it. "
            "Read that. To go back, repeat the call with it as `replaces`."
        )
        return Scoped(defuse(reply), stored.project)
    replacing = "It would replace:" if stored.proposal else "It replaces:"
    advice = "If it corrects one of these, repeat the call with that path as `replaces`."
    reply = joined(
        outcome(stored, "Stored the rule" if stored.rule else "Stored"),
        listed(replacing, stored.replaced),
        listed("It resembles:", stored.similar),
        advice if stored.similar and not stored.proposal else "",
    )
    return Scoped(reply, stored.project)


@tool("changes")
def kb_forget(
    kb: KnowledgeBase,
    text: Annotated[str, Field(description="Its path, or its words.", validation_alias=_NAMES)],
    reason: str = "",
) -> str:
    """Take a wrong or unwanted page, fact or rule out of memory."""
    gone = kb.forget(text, message=reason)
    if not gone.path:
        advice = "Call again with the path of one, or the whole text of a fact or lesson."
        heading = "NOTHING was forgotten, as it is not clear which you mean:"
        return joined(listed(heading, gone.matches), advice)
    if not gone.changed and not gone.proposal:
        return defuse(f"{gone.path} was forgotten already. Nothing changed.")
    return joined(
        outcome(gone, "Forgot"),
        listed("That is:", gone.matches),
        quoted("What it had replaced counts again:", gone.revived),
    )
