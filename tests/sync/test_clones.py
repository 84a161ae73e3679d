"""Partial and sparse clones, and large pages."""

import os

import pytest

from gitmem import KnowledgeBase
from tests.bases import eventually, hits, on_disk, refused
from tests.programs import assert_clean, git
from tests.replicas import assert_at_rest, committed, settle


@pytest.fixture
def origin(machines, hub):
    (a,) = machines(1)
    a.memoize("near/a.md", "An otter.\n")
    a.memoize("far/b.md", "First.\n" + "A line that stays.\n" * 50)
    a.edit("far/b.md", "A walrus.\n" + "A line that stays.\n" * 50)
    a.sync()
    git(hub, "config", "uploadpack.allowFilter", "true")
    return a


def cloned(hub, *options):
    git(hub.parent, "clone", *options, hub.as_uri(), "clone")
    return KnowledgeBase.open(hub.parent / "clone")


def lacking(kb):
    return git(kb.root, "rev-list", "--objects", "--quiet", "--missing=print", "HEAD").split()


@pytest.mark.parametrize("spec", ["blob:none", "tree:0"])
def test_a_partial_clone_reads_old_versions_and_syncs(origin, hub, spec):
    with cloned(hub, f"--filter={spec}") as partial:
        assert lacking(partial)
        assert partial.get("far/b.md", at="HEAD~").text.startswith("First.")
        assert not lacking(partial)
        for text in ("Second.", "Third."):
            origin.append("far/b.md", text)
        origin.sync()
        git(partial.root, "fetch")
        partial.append("near/a.md", "More.")
        settle(partial, origin)
        assert on_disk(partial, "far/b.md").endswith("Third.\n") and not lacking(partial)
        assert_at_rest(partial)


def test_a_partial_clone_says_what_it_lacks(origin, hub, monkeypatch):
    def findings(**options):
        found = partial.doctor(**options).checks
        return [each.status for each in found if "partial clone" in each.message]

    with cloned(hub, "--filter=blob:none") as partial:
        assert findings(offline=True) == ["warning"]
        hub.rename(hub.with_name("away"))
        error = refused("remote_unreachable", partial.get, "far/b.md", at="HEAD~")
        assert "partial clone" in error.message and findings() == ["error"]
        hub.with_name("away").rename(hub)
        with monkeypatch.context() as without_git:
            without_git.setenv("PATH", "")
            refused("missing_dependency", partial.get, "far/b.md", at="HEAD~")
            partial.append("near/a.md", "Writes go on.")
        assert findings() == ["repaired"] and findings(thorough=True) == []


@pytest.mark.parametrize("options", [[], ["--filter=blob:none"]])
def test_a_sparse_clone_hides_and_deletes_no_page(origin, hub, options):
    with cloned(hub, "--sparse", *options) as sparse:
        git(sparse.root, "sparse-checkout", "set", "near")
        assert hits(sparse, "walrus") == ["far/b.md"] and "walrus" in sparse.get("far/b.md").text
        sparse.append("far/b.md", "From the sparse one.")
        origin.edit("far/b.md", on_disk(origin, "far/b.md").replace("walrus", "heron"))
        settle(origin, sparse)
        assert committed(sparse) == committed(origin) and hits(sparse, "heron") == ["far/b.md"]
        assert "From the sparse one." in on_disk(origin, "far/b.md")
        assert not (sparse.root / "far").exists() and sparse.status().problems == []
        assert_at_rest(sparse)
        git(sparse.root, "sparse-checkout", "disable")
        assert on_disk(sparse, "far/b.md") == on_disk(origin, "far/b.md")
        assert_clean(sparse.root)


def test_appends_to_a_large_page_are_packed_everywhere(machines, hub):
    def stored(git_dir):
        sizes = dict(line.split(": ") for line in git(git_dir, "count-objects", "-v").splitlines())
        return (int(sizes["size"]) + int(sizes["size-pack"])) * 1024

    a, b = machines(2)
    a.memoize("log.md", "\n".join(os.urandom(40).hex() for _ in range(6000)))
    for number in range(16):
        a.append("log.md", f"Entry {number}.")
        if number % 4 == 3:
            a.sync()
            b.sync()
    a.close()
    b.close()
    # Loose, the 16 versions take 4.5 MB.
    eventually(lambda: max(map(stored, (a.root, b.root, hub))) < 3_000_000)
