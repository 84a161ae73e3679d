"""The tools in a project."""

import pytest
from mcp import StdioServerParameters, types

from gitmem.internal import Internal
from gitmem.mcp.server import server_for
from tests.bases import command_line
from tests.mcp.clients import connected
from tests.programs import git

ATLAS, BIRCH = "acme/atlas", "acme/birch"


def working_in(kb, project, actor="agent:ada", **options):
    return connected(server_for(kb.acting_as(actor, project=project, **options)))


@pytest.fixture
def atlas(kb):
    with working_in(kb, ATLAS) as agent:
        yield agent


@pytest.fixture
def birch(kb):
    with working_in(kb, BIRCH) as agent:
        yield agent


def test_equal_slugs_do_not_collide_and_teammates_share_a_project(kb, atlas, birch):
    atlas("kb_memoize", pages=[{"slug": "testing", "content": "Test with make."}], everywhere=True)
    reply = atlas.memoize("testing", "---\nproject: other\n---\nTest with pnpm.")
    assert "memory/projects/acme/atlas/testing.md" in reply and f"Scope: project {ATLAS}." in reply
    birch.memoize("testing", "Test with cargo.")
    assert [(page.path, page.project) for page in kb.ls(where="origin=memoized").pages] == [
        ("agents/ada/testing.md", ""),
        ("memory/projects/acme/atlas/testing.md", ATLAS),
        ("memory/projects/acme/birch/testing.md", BIRCH),
    ]
    assert "pnpm" in atlas("kb_get_page", slug="testing")
    assert "make" in atlas("kb_get_page", slug="testing", everywhere=True)
    assert f"project {BIRCH}" in birch("kb_append", slug="testing", content="And clippy.")
    with working_in(kb, ATLAS, "agent:bo") as teammate:
        found = teammate("kb_search", query="test")
    assert "pnpm" in found and "cargo" not in found
    assert f"project {ATLAS}" in atlas("kb_delete_page", slug="testing", reason="Wrong")
    assert "everywhere" in atlas("kb_append", slug="testing", content="Or just.")


def test_every_slug_and_target_stays_in_the_project(kb, atlas):
    for slug, target, path in [
        ("MEMORY", None, "memory/projects/acme/atlas/MEMORY.md"),
        ("plans/next", "shared", "memory/projects/acme/atlas/plans/next.md"),
        ("memory/projects/acme/atlas/a.md", None, "memory/projects/acme/atlas/a.md"),
        ("scratch", "mine", "agents/ada/projects/acme/atlas/scratch.md"),
    ]:
        assert f"Stored {path} " in atlas.memoize(slug, f"Of {slug}.", target)
        assert f"Of {slug}." in atlas("kb_get_page", slug=slug)
        assert kb.get(path).meta["project"] == ATLAS
    with working_in(kb, ATLAS, user="uma") as private:
        assert "@user-uma/memory/projects/acme/atlas/tea.md" in private.memoize("tea", "Oolong.")


def test_a_full_path_still_means_that_page(kb, atlas):
    kb.acting_as("agent:ada").memoize("tea", "Green.")
    reply = atlas.memoize("agents/ada/tea.md", "Oolong.")
    assert "Stored agents/ada/tea.md " in reply and "Scope: everywhere." in reply


def test_reading_leaves_other_projects_out_unless_asked(kb, atlas, birch):
    birch.memoize("testing", "Test with cargo.")
    birch("kb_note", content="The cargo test cache must never be shared.")
    birch("kb_fact_set", namespace="ci", subject="test", predicate="tool", value="cargo")
    kb.memoize("short", "Test with pnpm.", meta={"project": "Atlas"})
    kb.consolidate(force=True)
    assert "cargo" not in atlas("kb_context", task="xylophone")
    for tool, arguments in [
        ("kb_search", {"query": "test cache"}),
        ("kb_think", {"question": "test cache"}),
        ("kb_fact_search", {}),
    ]:
        assert "cargo" not in atlas(tool, **arguments)
        assert "cargo" in birch(tool, **arguments)
        assert "cargo" in atlas(tool, **arguments, everywhere=True)
    assert "birch" not in atlas("kb_list_pages")
    context = atlas("kb_context", task="test cache")
    assert "pnpm" in context and "cargo" not in context


def test_a_projects_fact_stands_in_for_everyones(kb, atlas, birch, cli):
    name = {"namespace": "infra", "subject": "db", "predicate": "port"}
    assert "everywhere" in atlas("kb_fact_set", **name, value="5432", everywhere=True)
    atlas("kb_fact_set", **name, value="6543")
    assert "6543" in atlas("kb_fact_search") and "5432" not in atlas("kb_fact_search")
    assert "5432" in birch("kb_fact_search") and "6543" not in birch("kb_fact_search")
    assert [fact.project for fact in kb.fact.ls().facts] == [None, ATLAS]
    cli("-C", kb.root, "fact", "rm", *name.values(), "--project", ATLAS)
    assert [fact.value for fact in kb.fact.ls().facts] == ["5432"]


def test_the_daily_note_and_lessons_stay_in_their_project(kb, atlas):
    today = f"memory/{Internal(kb).now().date()}"
    atlas("kb_append", slug=today, content="The office is closed.", everywhere=True)
    for line in ("Moved to vitest.", "Dropped jest."):
        assert f"Scope: project {ATLAS}." in atlas("kb_append", slug=today, content=line)
    atlas("kb_feedback", text="Use pnpm in this repo.")
    kb.lessons.fold()
    ada = kb.acting_as("agent:ada")
    here, there = (ada.recall(project=project).context for project in (ATLAS, BIRCH))
    assert all(word in here for word in ("closed", "vitest", "jest", "pnpm"))
    assert "closed" in there and not any(word in there for word in ("vitest", "jest", "pnpm"))


def test_only_a_server_in_a_project_speaks_of_scopes(kb, atlas):
    assert all("everywhere" in tool.input_schema["properties"] for tool in atlas.tools())
    with working_in(kb, None) as agent:
        reply = agent.memoize("tea", "Oolong.")
        [memoize] = [tool for tool in agent.tools() if tool.name == "kb_memoize"]
    assert "agents/ada/tea.md" in reply and "Scope" not in reply
    assert "everywhere" not in memoize.input_schema["properties"]


@pytest.mark.filterwarnings("ignore:.*roots")
@pytest.mark.parametrize("way", ["variable", "roots", "folder"])
def test_auto_takes_the_project_from_the_client(kb, tmp_path, way):
    repo = tmp_path / "my repo"
    git(tmp_path, "init", repo)
    git(repo, "remote", "add", "origin", "git@example.invalid:acme/atlas.git")

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=repo.as_uri())])

    program, *arguments = command_line("-C", kb.root, "mcp", "--project", "auto")
    environment = {"CLAUDE_PROJECT_DIR": str(repo)} if way == "variable" else {}
    folder = repo if way == "folder" else tmp_path
    launch = StdioServerParameters(command=program, args=arguments, env=environment, cwd=folder)
    options = {"list_roots_callback": roots, "mode": "legacy"} if way == "roots" else {}
    with connected(launch, **options) as agent:
        assert "memory/projects/acme/atlas/tea.md" in agent.memoize("tea", "Oolong.")
