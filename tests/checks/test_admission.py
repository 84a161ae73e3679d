import pytest

from gitmem.checks.admission import refusals
from gitmem.config.settings import Settings
from gitmem.errors import Code
from gitmem.model.limits import PAGE_BYTES

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
CONFLICT = "intro\n" + "<" * 7 + " HEAD\nours\n" + "=" * 7 + "\ntheirs\n" + ">" * 7 + " other\n"
BROKEN = b"---\ntitle: Plan: phase two\n---\n"


def refused(path, data, **shared):
    return [(Code(found.code), found.line) for found in refusals(path, data, Settings(shared))]


def test_a_secret_is_refused_with_the_command_that_allows_it():
    data = f"one\n{TOKEN}\n".encode()
    [problem] = refusals("keys.txt", data, Settings())
    assert (problem.code, problem.line) == ("secret_detected", 2)
    assert TOKEN not in str(problem)
    fingerprint = problem.message.partition("gitmem secrets allow ")[2].rstrip("`")
    assert refused("keys.txt", data, secrets={"allow": [fingerprint]}) == []


@pytest.mark.parametrize(
    "path", ["../a.md", "a/.git/config", ".GIT/x", "@user-ada/a.md", "@KB-wiki/a.md", "\udcff.md"]
)
def test_unsafe_paths_are_refused(path):
    assert refused(path, b"text") == [(Code.INVALID_PATH, 1)]


def test_pages_have_a_lower_limit_than_attachments():
    data = b"a" * (PAGE_BYTES + 1)
    assert refused("a.md", data) == [(Code.TOO_LARGE, 1)]
    assert refused("a.md", data[1:]) == refused("a.bin", data) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_conflict_markers_are_refused(encoding, newline):
    data = CONFLICT.replace("\n", newline).encode(encoding)
    assert refused("a.md", data) == [(Code.CONFLICT_MARKERS, 2)]


def test_a_conflict_whose_side_opens_a_fence_is_still_one():
    assert refused("a.md", CONFLICT.replace("ours", "```").encode()) == [(Code.CONFLICT_MARKERS, 2)]


@pytest.mark.parametrize("text", [f"```\n{CONFLICT}```\n", "Title\n=======\n>>>>>>> deep quote\n"])
def test_markers_in_code_and_their_look_alikes_pass(text):
    assert refused("a.md", text.encode()) == []


def test_invalid_frontmatter_is_refused_only_when_strict_and_not_ignored():
    assert refused("a.md", BROKEN) == []
    assert refused("a.md", BROKEN, validate={"strict": "true"}) == [(Code.INVALID_FRONTMATTER, 2)]
    assert refused("t/a.md", BROKEN, validate={"strict": "true", "ignore": ["t/"]}) == []
    assert refused("a.md", b"---\ndate: soon\n---\n", validate={"strict": "true"}) == []


def test_settings_that_do_not_parse_are_refused():
    assert refused("gitmem.yaml", b"format: 1\nsync: [\n") == [(Code.INVALID_SETTING, 2)]
    assert refused("other/gitmem.yaml", b"sync: [\n") == []
