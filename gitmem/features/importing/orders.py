"""Picking out the lines of a person's instructions that are rules when taken alone."""

from __future__ import annotations

import re

from gitmem.model.markdown import blocks
from gitmem.model.text import one_line

_LONGEST = 300
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_ORDER = re.compile(
    r"(?:(?:important|critical)\W+)?(?:you )?(?:always|never|do not|don['’]t|must)\s", re.IGNORECASE
)
# These lean on what stands around them.
_POINTER = re.compile(r"\b(?:above|below|following|these|those|this|it|them)\b|:$", re.IGNORECASE)
_EXAMPLES = re.compile(r"example|anti-?pattern|\b(?:bad|wrong|myths?|old|deprecated)\b", re.I)


def orders_in(section: str, headings: list[str]) -> list[str]:
    """Each begins with the section's headings, which may narrow it: "Tests: Never mock git"."""
    subject = "".join(f"{one_line(heading)}: " for heading in headings)
    if _EXAMPLES.search(subject):
        return []
    lines = (one_line(text).replace("**", "") for text in _free_standing(section))
    return [subject + line for line in lines if _is_order(line) and len(subject + line) <= _LONGEST]


def _is_order(line: str) -> bool:
    return bool(_ORDER.match(line)) and not _POINTER.search(line)


def _free_standing(section: str) -> list[str]:
    """The paragraphs and one-part items that no "When you deploy:" or subheading leads up to."""
    found = []
    is_led_up_to = False
    for number, block in enumerate(blocks(section)):
        text = section[block.start : block.end].strip()
        if block.kind == "Heading" and number:
            break
        if block.kind == "Paragraph" and not is_led_up_to:
            found.append(text)
        elif block.kind == "List" and not is_led_up_to:
            items = (section[item.start : item.end].strip() for item in block.children)
            found += [_MARKER.sub("", item, count=1) for item in items if _is_one_part(item)]
        is_led_up_to = block.kind == "Paragraph" and text.endswith((":", "**"))
    return found


def _is_one_part(item: str) -> bool:
    rest = item.split("\n")[1:]
    return not any(_MARKER.match(line) or not line.strip() or "```" in line for line in rest)
