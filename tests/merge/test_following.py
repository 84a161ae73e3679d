"""G13 across machines: after a merge, links lead where they led on the side that wrote them."""

import posixpath

from hypothesis import given
from hypothesis import strategies as st

from gitmem.merge.following import Side, follow_moves
from gitmem.merge.trees import merge_trees
from gitmem.model.links import Resolver, links_of
from gitmem.model.page import parse_page
from gitmem.model.paths import folder_of, name_of, slug_of
from gitmem.model.relinking import Move, relinked
from tests.merge.trees import Store


def merge(base, ours, theirs, our_moves=None, their_moves=None):
    """The merged tree, which must be the same from either side."""
    store, outcomes = Store(), []
    sides = [
        Side(store.changes(base, tree), (moves or {}).items)
        for tree, moves in ((ours, our_moves), (theirs, their_moves))
    ]
    access = (store.blobs.__getitem__, lambda path, data: True)
    for pair in (sides, sides[::-1]):
        followed = follow_moves(*pair, base.keys, *access)
        store.blobs |= followed.blobs
        outcomes.append(merge_trees(followed.ours, followed.theirs, *access))
    assert outcomes[0] == outcomes[1]
    store.blobs |= outcomes[0].blobs
    files = outcomes[0].files.items()
    tree = base | {path: entry and store.blobs[entry.blob].decode() for path, entry in files}
    return {path: text for path, text in tree.items() if text is not None}


def moved(tree, moves):
    move = Move(moves, Resolver.of(tree), Resolver.of(moves.get(path, path) for path in tree))
    mended = {path: relinked(parse_page(path, tree[path].encode()), move) for path in tree}
    return {moves.get(path, path): (mended[path] or b"").decode() or tree[path] for path in tree}


def test_a_link_that_a_move_mended_does_not_bring_a_deleted_page_back():
    base, moves = {"a.md": "[[old]]\n", "old.md": "Old.\n"}, {"old.md": "new.md"}
    assert merge(base, moved(base, moves), {"old.md": "Old.\n"}, moves) == {"new.md": "Old.\n"}


def test_a_move_by_hand_is_followed_and_makes_no_conflict():
    base = {"a.md": "See [[old]] soon.\n", "old.md": "Old.\n"}
    ours = {"a.md": "See [[old]] soon.\n\nMore.\n", "new.md": "Old.\n"}
    theirs = base | {"a.md": "See [[old]] now.\n", "b.md": "[[old]]\n"}
    expected = {"a.md": "See [[old]] now.\n\nMore.\n", "b.md": "[[new]]\n", "new.md": "Old.\n"}
    assert merge(base, ours, theirs) == expected


def test_an_edit_follows_a_stated_move_of_a_page_that_has_changed_past_recognition():
    base = {"a/old.md": "One.\n\nTwo.\n", "a/b.md": "B.\n"}
    ours = {"new.md": "Something else entirely.\n\nTwo.\n", "a/b.md": "B.\n"}
    theirs = base | {"a/old.md": "One.\n\nTwo.\n\n[b](b.md)\n"}
    expected = ours | {"new.md": ours["new.md"] + "\n[b](a/b.md)\n"}
    assert merge(base, ours, theirs, {"a/old.md": "new.md"}) == expected


def test_a_link_does_not_follow_to_another_page_made_from_the_same_template():
    form = "# {}\n\nA customer of ours, billed by the month, with the usual terms of payment.\n"
    base, ours = {"acme.md": form.format("Acme")}, {"globex.md": form.format("Globex")}
    assert merge(base, ours, base | {"a.md": "[[acme]]\n"}) == ours | {"a.md": "[[acme]]\n"}


def test_a_file_stays_unless_its_whole_folder_went_to_a_free_name():
    base = {"p/alpha/a.md": "A.\n", "drafts/b.md": "B.\n", "done/c.md": "C.\n"}
    moves = {"p/alpha/a.md": "old/alpha/a.md", "drafts/b.md": "done/b.md"}
    added = {"p/beta/d.md": "D.\n", "drafts/e.md": "E.\n"}
    assert merge(base, moved(base, moves), base | added, moves) == moved(base, moves) | added


PATHS = st.builds(
    "{}{}.md".format, st.sampled_from(["", "x/", "x/y/", "z/"]), st.sampled_from("abc")
)


def line(label, source, target, random):
    """A line with one link, and the label by which it is known."""
    relative = posixpath.relpath("/" + target, "/" + folder_of(source))
    link = random.choice([f"[t]({relative})", f"[[{slug_of(name_of(target))}]]", f"[[{target}]]"])
    return f"\n{label} {link}\n"


def destinations(tree):
    resolver, found = Resolver.of(tree), {}
    for path, text in tree.items():
        for link in links_of(parse_page(path, text.encode())):
            label = text[: link.start].rpartition("\n")[2].split()[0]
            found[label] = tree.get(resolver.resolve(path, link), "").partition("\n")[0]
    return found


@given(st.lists(PATHS, min_size=7, max_size=7, unique=True), st.randoms())
def test_links_written_on_either_side_lead_where_they_led(paths, random):
    old, spare = paths[:3], paths[3:]
    base = {
        p: f"# P{n}\n" + line(f"b{n}", p, random.choice(old), random) for n, p in enumerate(old)
    }
    sides, stated = [], []
    for side in (0, 1):
        moves = {old[side]: spare[side]} if side == 0 or random.random() < 0.5 else {}
        tree = moved(base, moves)
        edited, new = random.choice(sorted(tree)), spare[2 + side]
        tree[new] = f"# N{side}\n" + line(f"n{side}", new, random.choice(sorted(tree)), random)
        # The new page may have taken a name, which is no move and so is left out here.
        if not destinations(base).items() <= destinations(tree).items():
            del tree[new]
        tree[edited] += line(f"e{side}", edited, random.choice(sorted(tree)), random)
        sides.append(tree)
        stated.append(moves)
    merged = merge(base, *sides, *stated)
    assert not [path for path in merged if ".conflict-" in path]
    written = destinations(sides[0]) | destinations(sides[1])
    found = destinations(merged)
    assert {k: v for k, v in written.items() if k[0] != "b"}.items() <= found.items()
