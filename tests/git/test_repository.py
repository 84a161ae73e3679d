"""Objects, trees, commits, refs, options and the staging area, with real git as the judge."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.git import commits
from gitmem.git.commits import Author
from gitmem.git.repository import Repository
from gitmem.git.staging import Staging
from gitmem.model.changes import EXECUTABLE, Entry, blob_id
from tests.bases import refused
from tests.programs import LONG, git

AUTHOR = Author("Ada", "ada@example.invalid", datetime(2026, 6, 1, tzinfo=UTC))
# Around the slash in git's order, and of every length that the staging area pads differently.
FOLDERS = ("", "a/", "a/a/", "a-b/", "é/")
NAMES = ("a.md", "a0", "a-", "b", "abc", "abcde", "abcdef", "abcdefg", "abcdefgh")
ENTRIES = (None, Entry(blob_id(b"1")), Entry(blob_id(b"2")), Entry(blob_id(b"2"), EXECUTABLE))
paths = st.builds(str.__add__, st.sampled_from(FOLDERS), st.sampled_from(NAMES))
edits = st.dictionaries(paths, st.sampled_from(ENTRIES), max_size=12)


@pytest.fixture
def repository(tmp_path):
    repository = Repository.create(tmp_path)
    for data in (b"1", b"2"):
        repository.add_blob(data)
    repository.objects.flush()
    yield repository
    repository.close()


def commit(repository, parents=(), message="Write", trailers=(), author=AUTHOR):
    name = repository.add_commit(repository.edit(None, {}), parents, author, message, trailers)
    repository.objects.flush()
    return name


@settings(max_examples=500 if LONG else 40)
@given(first=edits, second=edits)
def test_trees_and_the_staging_area_are_as_git_makes_them(repository, first, second):
    (repository.git_dir / "index").unlink(missing_ok=True)
    staging, trees = Staging(repository.root, repository.git_dir), repository.trees
    staging.update({path: entry and (entry, None) for path, entry in first.items()})
    old = trees.edit(None, first)
    assert git(repository.root, "write-tree") == old
    assert staging.load()
    staging.update({path: entry and (entry, None) for path, entry in second.items()})
    new = trees.edit(old, second)
    assert git(repository.root, "write-tree") == new
    assert staging.load()
    assert staging.entries() == {path: e for path, e in (first | second).items() if e}
    changed = [(p, first.get(p), e) for p, e in sorted(second.items()) if e != first.get(p)]
    assert repository.diff_trees(old, new) == changed


def test_flags_and_long_names_in_the_staging_area_survive_an_update(repository):
    root, long_name = repository.root, "/".join(["x" * 200] * 21)
    for path in ("hidden.md", long_name):
        git(root, "update-index", "--add", "--cacheinfo", f"100644,{blob_id(b'1')},{path}")
    git(root, "update-index", "--skip-worktree", "hidden.md")
    staging = Staging(root, repository.git_dir)
    assert staging.load() and staging.is_left_out("hidden.md") and not staging.has_changed()
    staging.update({"new.md": (ENTRIES[2], None)})
    assert git(root, "ls-files", "-t").splitlines() == ["S hidden.md", "H new.md", f"H {long_name}"]
    git(root, "update-index", "--force-remove", "new.md")
    assert staging.has_changed()


@pytest.mark.parametrize(("count", "packs"), [(5, 0), (300, 1)])
def test_objects_are_readable_at_once_and_last_only_when_flushed(repository, count, packs):
    dropped = repository.add_blob(b"dropped")
    assert repository.blob(dropped) == b"dropped"
    repository.objects.discard()
    names = [repository.add_blob(b"blob %d" % number) for number in range(count)]
    repository.objects.flush()
    assert repository.objects.find(dropped) is None
    assert repository.blob(names[3]).decode() == git(repository.root, "show", names[3]) == "blob 3"
    assert len(list(repository.git_dir.glob("objects/pack/*.pack"))) == packs
    git(repository.root, "fsck", "--strict")


def test_an_object_that_a_crash_left_empty_is_named_and_then_repaired(repository):
    name = blob_id(b"1")
    file = repository.git_dir / "objects" / name[:2] / name[2:]
    file.unlink()
    file.touch()
    assert name in refused("corrupt_repository", repository.blob, name).message
    repository.add_blob(b"1")
    repository.objects.flush()
    assert git(repository.root, "show", name) == "1"


def test_no_message_or_name_can_forge_a_trailer_or_break_a_commit(repository):
    zone = timezone(timedelta(hours=-3, minutes=-30))
    author = Author("<Eve>\nparent 0", "a>b", datetime(2026, 6, 1, tzinfo=zone))
    move = ["a  b.md", 'c"\n.md']
    trailers = [(commits.ACTOR, "agent:eve"), (commits.MOVED, commits.json_value(move))]
    name = commit(repository, [], "Subject\0\n\nGitmem-Actor: operator", trailers, author)
    read = repository.commit(name)
    assert (read.actor, read.moves, read.time) == ("agent:eve", dict([move]), author.time)
    shown = git(repository.root, "show", "-s", "--format=%(trailers:key=Gitmem-Actor)", name)
    assert shown == "Gitmem-Actor: agent:eve"
    git(repository.root, "fsck", "--strict")


def test_a_ref_moves_only_from_where_it_was_expected(repository):
    refs, main = repository.refs, "refs/heads/main"
    first = commit(repository)
    second = commit(repository, [first])
    assert refs.swap(main, None, first, AUTHOR, "test")
    git(repository.root, "pack-refs", "--all")
    assert not refs.swap(main, None, second, AUTHOR, "test")
    refs.lock_path(main).touch()
    assert not refs.swap(main, first, second, AUTHOR, "test")
    refs.lock_path(main).unlink()
    assert refs.swap(main, first, second, AUTHOR, "test")
    assert git(repository.root, "rev-parse", "main", "main@{1}").split() == [second, first]


@pytest.mark.parametrize("content", [b"", b"garbage\n", bytes(40) + b"\n", b"z" * 40 + b"\n"])
def test_a_damaged_branch_is_not_taken_for_an_unborn_one(repository, content):
    (repository.git_dir / "refs/heads/main").write_bytes(content)
    refused("corrupt_repository", repository.refs.read, "refs/heads/main")


def test_revisions_resolve_as_in_git(repository):
    root = commit(repository)
    left, right = (commit(repository, [root], side) for side in "lr")
    head = commit(repository, [left, right])
    git(repository.root, "update-ref", "refs/heads/main", head)
    git(repository.root, "tag", "-a", "-m", "Tag", "v1", left)
    for name in ("HEAD", "main^2", "HEAD~2", "main^2^", "v1", "v1~", "@^0", head[:7] + "~"):
        assert repository.resolve(name, head) == git(repository.root, "rev-parse", name + "^0")
    for name in ("HEAD~3", "main^3", "../HEAD", "", blob_id(b"1"), "f" * 40):
        assert repository.resolve(name, head) is None


def test_options_round_trip_through_git_and_keep_other_keys(repository):
    options, url = repository.options, 'a "b" #c;\\d'
    git(repository.root, "config", "--add", "remote.other.fetch", "one")
    git(repository.root, "config", "--add", "remote.other.fetch", "two")
    options.set({"branch.v1.0.remote": url, "core.filemode": None})
    assert git(repository.root, "config", "branch.v1.0.remote") == url
    assert git(repository.root, "config", "--get-all", "remote.other.fetch") == "one\ntwo"
    assert (options.get("branch.v1.0.remote"), options.get("core.filemode")) == (url, None)
    assert (options.get("user.name"), options.inherited("user.name")) == (None, "Test")


def test_a_sha256_repository_is_refused_by_name(tmp_path):
    git(tmp_path, "init", "--object-format=sha256")
    assert "SHA-256" in refused("unsupported_format", Repository, tmp_path).message
