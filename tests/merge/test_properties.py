"""One base, perturbed twice. Every write carries a unique token, which must survive."""

import itertools
import re
from dataclasses import dataclass, field

from hypothesis import given
from hypothesis import strategies as st

from gitmem.checks.admission import refusals
from gitmem.config.settings import Settings
from gitmem.merge.entries import is_entry_file
from gitmem.merge.files import merge_file
from gitmem.merge.lines import merge_lines
from gitmem.model import frontmatter
from gitmem.model.page import parse_page
from gitmem.model.paths import conflict_original, is_under
from gitmem.model.text import decode
from tests.merge.trees import Store

PATHS = ["a.md", "b.md", "d", "d/a.md", "MEMORY.md", "memory/2026-03-04.md"]
FILLERS = ["\n", "\n", "- same\n", "- same\n", "## Heading\n", "***\n"]
TOKEN = re.compile(r"tok\d+x")
STEPS = ["insert", "insert", "edit", "drop", "repeat", "key", "tag", "create", "move", "delete"]


@dataclass
class Writer:
    """Changes trees as a person might."""

    draw: object
    numbers: itertools.count = field(default_factory=itertools.count)

    def choose(self, options):
        return self.draw(st.sampled_from(list(options)))

    def token(self):
        return f"tok{next(self.numbers)}x"

    def new_page(self):
        kinds = self.draw(st.lists(st.sampled_from([*FILLERS, *[None] * 5]), max_size=8))
        return "".join(kind or f"- fact {self.token()}\n" for kind in [None, *kinds])

    def base(self):
        paths = self.draw(st.sets(st.sampled_from(PATHS), min_size=1, max_size=3))
        return {path: self.new_page() for path in sorted(paths) if path != "d/a.md"}

    def perturb(self, tree, steps=STEPS):
        tree = dict(tree)
        for step in self.draw(st.lists(st.sampled_from(steps), min_size=1, max_size=5)):
            free = [p for p in PATHS if not any(is_under(p, t) or is_under(t, p) for t in tree)]
            path = self.choose(tree) if tree else None
            if step in ("create", "move") and free:
                moved = step == "move" and path
                tree[self.choose(free)] = tree.pop(path) if moved else self.new_page()
            elif step == "delete" and path:
                del tree[path]
            elif step == "cut" and path:
                self.cut_and_paste(tree, path, self.choose(tree))
            elif path:
                tree[path] = self.edit(tree[path], step)
        return tree

    def cut_and_paste(self, tree, source, target):
        facts = re.findall(r"- fact .*\n", tree[source])
        if facts and target.endswith(".md"):
            tree[source] = tree[source].replace(fact := self.choose(facts), "")
            body = frontmatter.split(tree[target]).body
            lines = body.splitlines(keepends=True)
            lines.insert(self.choose(range(len(lines) + 1)), fact)
            tree[target] = tree[target].removesuffix(body) + "".join(lines)

    def edit(self, text, step):
        if step == "key":
            return frontmatter.set_keys(text, {self.choose(["title", "owner"]): self.token()})
        if step == "tag":
            tags = parse_page("a.md", text.encode()).values("tags")
            return frontmatter.set_keys(
                text, {"tags": [*tags[self.choose([0, 1]) :], self.token()]}
            )
        body = frontmatter.split(text).body
        lines = body.splitlines(keepends=True)
        at = self.choose(range(len(lines) + 1))
        if step == "edit" and at < len(lines):
            lines[at] = f"{lines[at].rstrip() or '-'} {self.token()}\n"
        elif step == "drop":
            del lines[at : at + self.choose([1, 2])]
        else:
            lines.insert(at, self.choose(FILLERS) if step == "repeat" else f"- {self.token()}\n")
        return text.removesuffix(body) + "".join(lines)


def tokens(tree):
    return set(TOKEN.findall(" ".join(tree.values())))


@given(st.data())
def test_text_leaves_only_through_someone_who_had_it_and_removed_it(data):
    writer = Writer(data.draw)
    base = writer.base()
    ours, theirs = writer.perturb(base), writer.perturb(base)
    merged, outcome = Store().merge(base, ours, theirs)
    old, one, other = tokens(base), tokens(ours), tokens(theirs)
    assert (one & other) | ((one | other) - old) <= tokens(merged) <= one | other
    for path, text in merged.items():
        assert parse_page(path, text.encode()).error is None
        assert refusals(path, text.encode(), Settings()) == []
        assert not any(name.startswith(path + "/") for name in merged)
    assert not any(is_entry_file(conflict_original(copy)) for copy in outcome.conflicts)


@given(st.data())
def test_removed_text_stays_away_unless_that_is_reported(data):
    writer = Writer(data.draw)
    base = writer.base()
    ours = writer.perturb(base, ["drop", "delete", "insert"])
    theirs = writer.perturb(base, ["insert", "tag", "repeat"])
    merged, outcome = Store().merge(base, ours, theirs)
    if not outcome.conflicts and not outcome.revived:
        assert not (tokens(base) - tokens(ours)) & tokens(merged)


@given(st.data())
def test_removed_text_that_was_also_moved_stays_out_of_pages_unless_that_is_reported(data):
    writer = Writer(data.draw)
    base = {path: text for path, text in writer.base().items() if path.endswith(".md")}
    ours = writer.perturb(base, ["drop", "delete", "insert"])
    theirs = writer.perturb(base, ["insert", "tag", "repeat", "move", "cut", "cut"])
    merged, outcome = Store().merge(base, ours, theirs)
    if not outcome.conflicts and not outcome.revived:
        pages = {path: text for path, text in merged.items() if path.endswith(".md")}
        assert not (tokens(base) - tokens(ours)) & tokens(pages)


@given(st.data())
def test_three_writers_who_only_add_lines_never_clash_and_keep_each_once(data):
    writer = Writer(data.draw)
    base = {"a.md": writer.new_page()}
    sides = [writer.perturb(base, ["insert"]) for _ in range(3)]
    merged = sides[0]
    for side in sides[1:]:
        merged, outcome = Store().merge(base, merged, side)
        assert outcome.conflicts == []
    assert sorted(TOKEN.findall(merged["a.md"])) == sorted(set().union(*map(tokens, sides)))


few_lines = st.lists(st.sampled_from(["a\n", "a!\n", "b\n", "\n"]), max_size=8).map("".join)


@given(few_lines, few_lines, few_lines, few_lines)
def test_changes_to_different_parts_of_a_page_both_apply(top, new_top, bottom, new_bottom):
    middle = "the middle\n"
    assert (
        merge_lines(top + middle + bottom, new_top + middle + bottom, top + middle + new_bottom)
        == new_top + middle + new_bottom
    )


FRAGMENTS = [
    *("---\n", "+++\n", "...\n", "\n", "\r\n", "\r", "  ", "\t", "- ", "# c\n", "```\n", "\ufeff"),
    *("a: 1\n", "a: 2\n", "a:\n", "  b: 1\n", "  b: [x]\n", "  - x\n", "- {k: v}\n", "a = 1\n"),
    *("tags: [a, b]\n", "tags: c\n", "Tags: #d\n", "tags:\n", "status: retracted\n", "trust: x\n"),
    *("updated: 2026-01-01\n", "updated: no\n", "a: &x 1\n", "c: *x\n", "<<: {a: 1}\n", "s: |\n"),
    *(
        "a: {b: 2}\n",
        "{a: 1}\n",
        "a: [\n",
        "]\n",
        '"a": "\n',
        "? a\n",
        "[t]\n",
        "é",
        "\0",
        "## h\n",
    ),
]
pieces = st.lists(st.sampled_from(FRAGMENTS), max_size=6)


@st.composite
def versions(draw):
    """Three files cut from the same fragments, as a real edit leaves most of a file alone."""
    base = draw(pieces)
    frame = draw(st.sampled_from(["---\n{}---\nText\n"] * 3 + ["+++\n{}+++\n", "{}"]))

    def edited():
        start = draw(st.integers(0, len(base)))
        return [*base[:start], *draw(pieces)[:3], *base[start + draw(st.integers(0, 2)) :]]

    encodings = st.sampled_from(["utf-8"] * 5 + ["utf-16", "cp1252"])
    texts = (frame.format("".join(parts)) for parts in (base, edited(), edited()))
    return [text.encode(draw(encodings), "ignore") for text in texts]


@given(
    st.sampled_from(["a.md", "a.md", "MEMORY.md", "gitmem.yaml", "a.txt", ".gitignore"]),
    versions() | st.lists(st.binary(max_size=40), min_size=3, max_size=3),
    st.booleans(),
)
def test_any_bytes_merge_the_same_from_either_side_and_valid_pages_stay_valid(path, files, created):
    base, ours, theirs = None if created else files[0], files[1], files[2]
    merged = merge_file(path, base, ours, theirs)
    assert merged == merge_file(path, base, theirs, ours)
    valid = all(parse_page(path, side).error is None for side in (ours, theirs))
    if path == "MEMORY.md":
        assert merged is not None
    if merged is not None and valid and path.endswith(".md"):
        assert parse_page(path, merged).error is None, decode(merged).content
    if merged is not None and not any(refusals(path, s, Settings()) for s in (ours, theirs)):
        assert refusals(path, merged, Settings()) == []
