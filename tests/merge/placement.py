"""Editing a page at random, and judging a merge of two such edits with a second parser.

Each line of text carries a token, by which it is known through any edit.

    python -m tests.merge.placement FOLDER [TRIALS]

tries that many merges of the pages in a folder, as ordinary pages and as entry files.
"""

import itertools
import random
import re
import sys
from collections import Counter
from pathlib import Path

from markdown_it import MarkdownIt

from gitmem.model import frontmatter
from gitmem.model.text import decode
from tests.merge.trees import Store

PARSER = MarkdownIt("commonmark").enable("table")
TOKEN = re.compile(r"zq\d+x")
MARKER = re.compile(r"( *)([-*+]|\d+\.) +")
PATHS = ("a.md", "MEMORY.md")
SHAPES = ["- {}\n", "- {}\n", "  - {}\n", "\n{}\n\n", "\n## {}\n\n", "\n### {}\n\n", "1. {}\n"]
MOVES = ("move_section", "move_item")
EDITS = ("add", "add", "add_child", "add_section", "split", "reword", "reword", "bullets")
EDITS += ("drop_line", "drop_item", "drop_section", "drop_heading", "indent", *MOVES)


def contexts(body):
    """For each token, in order: its heading's token, its parent item's, and whether it is code."""
    found, headings, items = {}, [("h0", None)], []
    tokens = PARSER.parse(re.sub(r"(?m)^</?UNTRUSTED-INPUT.*", "", body))
    for before, token in itertools.pairwise([None, *tokens]):
        if token.type == "list_item_open":
            items.append(None)
        elif token.type == "list_item_close":
            items.pop()
        is_heading = before is not None and before.type == "heading_open" and not before.level
        while is_heading and headings[-1][0] >= before.tag:
            headings.pop()
        names = TOKEN.findall(token.content)
        for name in names:
            opens_item = bool(items) and items[-1] is None
            parent = next((item for item in reversed(items) if item), None)
            found[name] = headings[-1][1], parent, token.type != "inline"
            if opens_item:
                items[-1] = name
        if is_heading:
            headings.append((before.tag, names[0] if names else token.content))
    return found


class Editor:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()

    def words(self):
        return " ".join([*(f"w{self.random.randrange(999)}" for _ in range(3)), self.token()])

    def token(self):
        return f"zq{next(self.numbers)}x"

    def new_page(self):
        shapes = self.random.choices(SHAPES, k=self.random.randint(3, 14))
        return re.sub(
            r"\n\n+", "\n\n", "".join(s.format(self.words()) for s in ["# {}\n\n", *shapes])
        )

    def with_tokens(self, body):
        lines = body.split("\n")
        for token in PARSER.parse(body):
            if token.type == "inline" and token.map:
                for number in range(token.map[0], token.map[0] + token.content.count("\n") + 1):
                    if not lines[number].rstrip().endswith(("|", "\\", ">")):
                        lines[number] = f"{lines[number].rstrip()} {self.token()}"
        return "\n".join(lines).rstrip("\n") + "\n"

    def edit(self, body, near):
        """A few edits around one place, where they are likely to meet the other side's."""
        lines = body.splitlines(keepends=True)
        steps = self.random.choices(EDITS, k=self.random.randint(1, 3))
        for step in steps:
            places = [n for n, line in enumerate(lines) if n and TOKEN.search(line)]
            if places:
                close = sorted(places, key=lambda number: abs(number - near))[:6]
                getattr(self, step)(lines, self.random.choice(close))
        return "".join(lines), set(steps)

    def add(self, lines, at):
        if marker := MARKER.match(lines[at]):
            lines.insert(item_end(lines, at), f"{marker[0]}{self.words()}\n")
        else:
            lines.insert(section_end(lines, at), f"\n{self.words()}\n")

    def add_child(self, lines, at):
        if marker := MARKER.match(lines[at]):
            lines.insert(item_end(lines, at), f"{' ' * marker.end()}- {self.words()}\n")

    def add_section(self, lines, at):
        lines.insert(section_end(lines, at), f"\n## {self.words()}\n\n- {self.words()}\n")

    def split(self, lines, at):
        lines.insert(at, f"\n## {self.words()}\n\n")

    def reword(self, lines, at):
        lines[at] = TOKEN.sub(rf"also{self.random.randrange(99)} \g<0>", lines[at])

    def bullets(self, lines, at):
        lines[:] = [re.sub(r"^( *)- ", r"\1* ", line) for line in lines]

    def indent(self, lines, at):
        if MARKER.match(lines[at]):
            lines[at] = "  " + lines[at]

    def drop_line(self, lines, at):
        del lines[at]

    def drop_item(self, lines, at):
        del lines[at : item_end(lines, at)]

    def drop_heading(self, lines, at):
        del lines[section_start(lines, at)]

    def drop_section(self, lines, at):
        del lines[max(section_start(lines, at) - 1, 1) : section_end(lines, at)]

    def move_section(self, lines, at):
        start, end = max(section_start(lines, at) - 1, 1), section_end(lines, at)
        moved = lines[start:end]
        del lines[start:end]
        to = section_end(lines, self.random.randrange(len(lines) or 1))
        lines[to:to] = moved

    def move_item(self, lines, at):
        moved = lines[at : item_end(lines, at)]
        del lines[at : at + len(moved)]
        to = self.random.choice([n for n, line in enumerate(lines) if MARKER.match(line)] or [at])
        lines[to:to] = moved


def item_end(lines, at):
    margin = len(lines[at]) - len(lines[at].lstrip(" ")) + 1
    below = (n for n in range(at + 1, len(lines)) if not lines[n].startswith(" " * margin))
    return next(below, len(lines))


def section_start(lines, at):
    return next((n for n in range(at, 0, -1) if lines[n].startswith("#")), at)


def section_end(lines, at):
    end = next((n for n in range(at + 1, len(lines)) if lines[n].startswith("#")), len(lines))
    while end > at + 1 and not lines[end - 1].strip():
        end -= 1
    return end


def reworded(old, new):
    """A new heading or parent over the lines of one that went is the same one, reworded."""
    pairs = (
        pair for token in old if token in new for pair in zip(new[token], old[token], strict=True)
    )
    return {now: was for now, was in pairs if now and was and now not in old and was not in new}


def trial(seed, path, page=None):
    """Merge two random edits of a page, or of a new one. Says `merged` or `reported`, or fails."""
    editor = Editor(seed)
    base = editor.with_tokens(page) if page else editor.new_page()
    near = editor.random.randrange(base.count("\n"))
    (ours, our_steps), (theirs, their_steps) = editor.edit(base, near), editor.edit(base, near)
    tree, outcome = Store().merge(*({path: text} for text in (base, ours, theirs)))
    story = "\n=====\n".join([f"seed {seed}", base, ours, theirs, *tree.values()])
    old, one, other = (set(TOKEN.findall(text)) for text in (base, ours, theirs))
    kept = set(TOKEN.findall("".join(tree.values())))
    assert (one & other) | ((one | other) - old) <= kept, f"a line is lost: {story}"
    if outcome.conflicts or outcome.revived:
        return "reported"
    assert kept & old <= one & other, f"a removed line is back: {story}"
    was, left, right, now = map(contexts, (base, ours, theirs, tree[path]))
    names = reworded(was, left) | reworded(was, right)
    for token, context in now.items():
        for part, found in enumerate(context):
            given = {side[token][part] for side in (left, right) if token in side}
            given = {names.get(name, name) for name in given}
            changed = given - {was[token][part]} if token in was else given
            # A line that a side carried elsewhere may be where that side put it.
            is_moved = not (our_steps | their_steps).isdisjoint(MOVES) and found in given
            is_placed = {names.get(found, found)} == (changed or given)
            assert is_placed or (is_moved and token in was), f"{token} is misplaced: {story}"
    for side, other_steps in ((left, their_steps), (right, our_steps)):
        is_overruled = not other_steps.isdisjoint(MOVES)
        siblings = {}
        for token in filter(now.__contains__, side):
            siblings.setdefault(now[token], []).append(token)
        for tokens in siblings.values():
            in_order = [token for token in now if token in tokens] == tokens
            assert in_order or is_overruled, f"{tokens} are out of order: {story}"
    if path == PATHS[0]:
        assert max(Counter(TOKEN.findall(tree[path])).values(), default=1) == 1, f"twice: {story}"
    return "merged"


def bodies(folder):
    pages = (decode(path.read_bytes()).content for path in sorted(Path(folder).rglob("*.md")))
    return [body for page in pages if (body := frontmatter.split(page).body.lstrip("\n")).strip()]


def main(folder, trials="1000"):
    pages = bodies(folder)
    for path in PATHS:
        outcomes = Counter()
        for seed in range(int(trials)):
            try:
                outcomes[trial(seed, path, random.Random(seed).choice(pages))] += 1
            except AssertionError as error:
                outcomes["wrong"] += 1
                print(path, str(error).partition("\n")[0])
        print(path, dict(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
