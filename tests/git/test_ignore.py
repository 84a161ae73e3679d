import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.git.ignore import Rules, ensure_excludes
from gitmem.model.changes import blob_id
from tests.programs import git

FOLDERS = ["a", "a/b", "a/b/a", "b", "ab", "a/é"]
NAMES = ["x", "a.md", "B.md", "ba", "é", "[a]", "a b", "x ", "!a", "#a", "-", "]", "*"]
FILES = [f"{folder}/{name}".lstrip("/") for folder in ["", *FOLDERS] for name in NAMES]
FILES.remove("a/é")
PIECES = [
    *["a", "b", "x", "é", ".md", " ", "\\ ", "/", "/", "/", "*", "*", "?", "\\*", "\\", "#", "!"],
    *["/**/", "/**", "[ab]", "[!a]", "[a-c]", "[c-a]", "[]a]", "[", "]", "[[:upper:]]", "[a-]"],
    *["[^/]", "[[:odd:]]", "\\[", "\\!", "\\#", "[\\]]", "\r"],
]
lines = st.builds(
    lambda start, pieces: start + "".join(pieces),
    st.sampled_from(["", "", "!", "/", "**/", "!**/", "!/"]),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4),
    # Versions of git disagree about `a**/b`.
).filter(lambda line: "**" not in line.replace("/**", "").removeprefix("!").removeprefix("**"))
ignore_files = st.lists(lines, max_size=6).map("\n".join)


def new_folder(root):
    git(root, "init", "-q")
    for folder in FOLDERS:
        (root / folder).mkdir()
    return root


@pytest.fixture
def root(tmp_path):
    return new_folder(tmp_path)


@pytest.fixture(scope="module")
def shared_root(tmp_path_factory):
    return new_folder(tmp_path_factory.mktemp("ignore"))


def rules_of(root):
    return Rules(root, root / ".git")


def assert_agrees_with_git(root, files, folders=()):
    asked = "\0".join(f"./{path}" for path in [*files, *folders])
    command = ["git", "-C", root, "check-ignore", "--no-index", "--stdin", "-z"]
    answer = subprocess.run(command, input=asked.encode(), capture_output=True).stdout.decode()
    rules = rules_of(root)
    ours = {path for path in [*files, *folders] if rules.ignored(path, path in folders)}
    assert ours == {path.removeprefix("./") for path in answer.split("\0") if path}
    return ours


@given(top=ignore_files, nested=ignore_files, exclude=ignore_files)
def test_random_patterns_agree_with_git(shared_root, top, nested, exclude):
    (shared_root / ".gitignore").write_bytes(top.encode())
    (shared_root / "a/.gitignore").write_bytes(nested.encode())
    (shared_root / ".git/info/exclude").write_bytes(exclude.encode())
    assert_agrees_with_git(shared_root, FILES, FOLDERS)


def test_a_file_cannot_be_included_below_an_excluded_folder(root):
    (root / ".gitignore").write_bytes(b"\xef\xbb\xbfa/\r\n!a/x\r\nb/*\r\n!b/x")
    assert assert_agrees_with_git(root, ["a/x", "b/x", "b/y"]) == {"a/x", "b/y"}


def test_letter_case_follows_the_repository(root):
    (root / ".gitignore").write_text("b.MD\n")
    assert not assert_agrees_with_git(root, ["B.md"])
    git(root, "config", "core.ignorecase", "true")
    assert assert_agrees_with_git(root, ["B.md"])


def test_links_and_files_above_the_root_do_not_count(root):
    (root / ".gitignore").write_text("*\n")
    (root / "a/.gitignore").symlink_to("../.gitignore")
    os.mkfifo(root / "a/b/.gitignore")
    assert not Rules(root / "a", root / ".git").ignored("b/x")


def test_many_stars_do_not_hang(root):
    (root / ".gitignore").write_text("*a" * 40 + "b\n" + "**/a/" * 30 + "b\n" + "[" * 5000)
    assert not rules_of(root).ignored("a/" * 200 + "a" * 250)


def test_the_block_is_added_once_and_a_persons_lines_win(root):
    exclude = root / ".git/info/exclude"
    exclude.write_text("mine\n!.github")
    assert ensure_excludes(root / ".git")
    assert not ensure_excludes(root / ".git")
    assert exclude.read_text().endswith("\nmine\n!.github")

    out = ["mine", ".env", ".obsidian/a.md", "a/.a.md.swp", "a.md~", "#a.md#", "a/.#a.md"]
    out += ["@user-bo/a.md", "@USER-bo/a.md", "@Kb-wiki/a.md", "a.md.tmp.41.17", "~$plan.docx"]
    kept = [".gitignore", "a/.gitattributes", "a/@user-bo/a.md", ".github/a", "a.md", "#1.md"]
    assert assert_agrees_with_git(root, out + kept) == set(out)

    whole = exclude.read_text()
    exclude.write_text(whole.replace("/@[Kk][Bb]-*\n", ""))
    assert ensure_excludes(root / ".git")
    assert exclude.read_text() == whole


@pytest.mark.parametrize("autocrlf", ["false", "true", "input"])
def test_line_ends_agree_with_git(root, autocrlf):
    git(root, "config", "core.autocrlf", autocrlf)
    (root / ".gitattributes").write_text(
        "[attr]prose text\n*.text text\n*.auto text=auto\n*.bin binary\n*.eol eol=crlf\n"
        '*.old -crlf\n*.macro prose\n"with space.*" text\n*.both text=auto eol=lf\n'
    )
    (root / "a/.gitattributes").write_text("*.text !text\n*.bin text\n")
    suffixes = ["text", "auto", "bin", "eol", "old", "macro", "both", "md"]
    paths = [f"{folder}x.{end}" for folder in ("", "a/") for end in suffixes] + ["with space.md"]
    for data in (b"a\r\nb\r\n", b"a\nb\n", b"a\r\n\0", b"a\rb\r\n", b"\x01\r\n", b"a\r\n\x1a"):
        for path in paths:
            (root / path).write_bytes(data)
        stored = git(root, "hash-object", *paths).split()
        rules = rules_of(root)
        assert {path: rules.normalises_eol(path, data) for path in paths} == {
            path: blob != blob_id(data) for path, blob in zip(paths, stored, strict=True)
        }


def test_filters(root):
    (root / ".gitattributes").write_text("*.png filter=lfs -text\nsmall.png -filter\n")
    rules = rules_of(root)
    assert [rules.filter_of(path) for path in ("a/x.png", "small.png", "x")] == ["lfs", None, None]
