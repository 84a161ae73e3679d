"""`kb.section`: edits to one `##` section of a page, or to its frontmatter."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from gitmem.kb.core.arguments import PagePath, When, when_text
from gitmem.kb.core.lookup import Lookup
from gitmem.kb.core.places import split
from gitmem.kb.core.session import Part, Written
from gitmem.memory import edits
from gitmem.memory.draft import body_at
from gitmem.memory.quoting import inert, required
from gitmem.model.paths import is_page


class Sections(Part):
    """A section is named by its heading, in any case, with spaces or underscores.

    An unknown name raises `UnknownSectionError`, whose `available` lists the page's sections.
    """

    def ls(self, path: PagePath) -> list[str]:
        """The names of the page's sections."""
        prefix, inner = self._locate(path)
        return edits.section_names(body_at(self._session.tree(prefix), inner))

    def append(
        self, path: PagePath, section: str, text: str, *, max_entries: int | None = None
    ) -> Written:
        """Add text at the section's end. With `max_entries`, only its last bullets stay."""
        text = self._given(text)
        return self._edit(
            path, lambda body: edits.append_to_section(body, section, text, max_entries)
        )

    def replace(self, path: PagePath, section: str, text: str) -> Written:
        """Replace the section's text, and keep its heading."""
        text = self._given(text) if text.strip() else ""
        return self._edit(path, lambda body: edits.replace_section(body, section, text))

    def clear(self, path: PagePath, section: str) -> Written:
        """Empty the section, and keep its heading."""
        return self.replace(path, section, "")

    def clear_before(self, path: PagePath, section: str, cutoff: When) -> Written:
        """Drop the section's bullets that are stamped at or before `cutoff`."""
        return self._edit(path, lambda body: edits.clear_before(body, section, when_text(cutoff)))

    def merge_frontmatter(self, path: PagePath, keys: Mapping[str, Any]) -> Written:
        """Set these keys, or remove those that are `None`. Mappings are merged key by key."""
        prefix, inner = self._locate(path)
        return self._session.write(
            lambda tree: edits.plan_frontmatter(tree, inner, keys), prefix, path=inner
        )

    def _locate(self, given: PagePath) -> tuple[str, str]:
        lookup = Lookup(self._session)
        path = lookup.existing(given)
        if not is_page(path):
            raise lookup.missing(given)
        return split(path)

    def _given(self, text: str) -> str:
        text = required(text, "the text")
        return inert(text, 2) if self._session.caller.is_agent else text

    def _edit(self, path: PagePath, edit: Callable[[str], str]) -> Written:
        prefix, inner = self._locate(path)
        return self._session.write(
            lambda tree: edits.plan_edit(tree, inner, edit), prefix, path=inner
        )
