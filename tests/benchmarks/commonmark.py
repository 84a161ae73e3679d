"""Links and headings as gitmem reads them, against the HTML of CommonMark's own examples.

    python tests/benchmarks/commonmark.py SPEC.TXT

The file is `spec.txt` of the CommonMark specification (John MacFarlane, CC BY-SA 4.0).
"""

import re
import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from gitmem.model.links import links_of
from gitmem.model.markdown import headings
from gitmem.model.page import parse_page

EXAMPLE = re.compile(r"^`{32} example\n(.*?)^\.\n(.*?)^`{32}$", re.MULTILINE | re.DOTALL)
EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")


class Expected(HTMLParser):
    """The local addresses in some HTML, and the levels of the headings that divide it."""

    def __init__(self, html):
        super().__init__()
        self.targets, self.levels, self.depth = set(), [], 0
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.depth += tag in ("li", "blockquote")
        if re.fullmatch("h[1-6]", tag) and not self.depth:
            self.levels.append(int(tag[1]))
        address = dict(attrs).get({"a": "href", "img": "src"}.get(tag)) or ""
        target = unquote(re.split("[#?]", address)[0])
        if target and not EXTERNAL.match(address):
            self.targets.add(target)

    def handle_endtag(self, tag):
        self.depth -= tag in ("li", "blockquote")


def main(spec):
    examples = EXAMPLE.findall(Path(spec).read_text().replace("→", "\t"))
    linked, missed, unplaced, surplus, wrong_headings = [], [], [], [], []
    for number, (text, html) in enumerate(examples, 1):
        expected = Expected(html)
        page = parse_page("a.md", f"---\n---\n{text}".encode())
        links = [link for link in links_of(page) if link.kind == "markdown"]
        found = {link.target for link in links}
        if expected.targets:
            linked.append(number)
        if expected.targets - found:
            missed.append(number)
        # A definition counts even if nothing uses it, so that a move keeps it right.
        if found - expected.targets and "]:" not in text:
            surplus.append(number)
        if not all(link.end for link in links):
            unplaced.append(number)
        if [heading.level for heading in headings(text)] != expected.levels:
            wrong_headings.append(number)
    print(f"{len(examples)} examples, {len(linked)} with local links")
    print(f"a link is missed: {len(missed)} {missed}")
    print(f"a link is imagined: {len(surplus)} {surplus}")
    print(f"a link has no position: {len(unplaced)} {unplaced}")
    print(f"headings differ: {len(wrong_headings)} {wrong_headings}")


if __name__ == "__main__":
    main(sys.argv[1])
