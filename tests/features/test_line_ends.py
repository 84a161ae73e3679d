"""A write keeps a page's line ends, and the folder gets those that `.gitattributes` asks for."""

import pytest

from gitmem import KnowledgeBase
from gitmem.mcp.server import server_for
from tests.bases import save
from tests.mcp.clients import connected
from tests.programs import assert_clean, git

PATH = "agents/ada/a.md"
NEW = "# A\n\n## B\n\nNew.\n"


def by_mcp(kb):
    with connected(server_for(kb.acting_as("agent:ada"))) as agent:
        agent.memoize("a", NEW)


WRITES = {
    "replace": lambda kb: kb.memoize(PATH, NEW, replace=True),
    "replace with keys": lambda kb: kb.memoize(PATH, NEW.encode(), tags="x", replace=True),
    "by version": lambda kb: kb.memoize(PATH, NEW, if_version=kb.get(PATH).version),
    "edit": lambda kb: kb.edit(PATH, NEW),
    "append": lambda kb: kb.append(PATH, "New.\nNewer."),
    "section": lambda kb: kb.section.replace(PATH, "b", "New.\nNewer."),
    "mcp": by_mcp,
}


@pytest.mark.parametrize("write", WRITES)
def test_a_page_keeps_its_line_ends(kb, write):
    save(kb, PATH, "# A\r\n\r\n## B\r\n\r\nOld.\r\n")
    WRITES[write](kb)
    data = (kb.root / PATH).read_bytes()
    assert b"New.\r\n" in data
    assert data.count(b"\n") == data.count(b"\r\n")


def test_text_from_windows_does_not_change_a_pages_line_ends(kb):
    kb.memoize("a.md", "Old.\n")
    kb.memoize("a.md", "New.\r\n", replace=True)
    assert kb.get_bytes("a.md") == b"New.\n"


def test_eol_in_gitattributes_is_honoured(machines, hub, tmp_path):
    a, b = machines(2)
    save(a, ".gitattributes", "*.md text eol=crlf\nunix.md eol=lf\nraw.md -text\n")
    a.commit()
    for name in ("+first.md", "unix.md", "raw.md"):
        a.memoize(name, "One.\nTwo.\n")
    a.memoize("pasted.md", "One.\r\nTwo.\r\n")
    a.sync()
    b.sync()
    git(tmp_path, "clone", hub, "by-git")
    with KnowledgeBase.clone(hub, tmp_path / "clone") as clone:
        for kb in (a, b, clone):
            for file in (tmp_path / "by-git").glob("*.md"):
                assert (kb.root / file.name).read_bytes() == file.read_bytes()
            git(kb.root, "add", "--renormalize", ".")
            assert_clean(kb.root)
    b.append("+first.md", "Three.")
    assert (b.root / "+first.md").read_bytes() == b"One.\r\nTwo.\r\nThree.\r\n"
    assert b.get_bytes("+first.md") == b"One.\nTwo.\nThree.\n"
    assert_clean(b.root)
