import json
import re
import uuid

import pytest

from gitmem import KnowledgeBase
from gitmem.features.importing.instructions import MOST_RULES
from tests.bases import hits, on_disk, refused
from tests.importing import samples
from tests.importing.samples import CLAUDE_MD, SECRET, write

TOPIC = "---\nname: tides\ndescription: On tides\ntype: feedback\n---\nThe walrus hates ebb.\n"


def told(kb, prompt, project="acme/atlas", agent="ann"):
    """What a new conversation is given."""
    caller = kb.acting_as(f"agent:{agent}")
    return caller.recall(prompt, conversation=uuid.uuid4().hex, project=project).context


def rules(kb):
    return sorted(file.read_text().rpartition("---\n")[2].strip() for file in rule_files(kb))


def rule_files(kb):
    return list(kb.root.glob("policies/**/standing-rules/**/*.md"))


def test_instructions_reach_agents_by_section_and_only_orders_always(ann, atlas):
    imported = ann.import_(write(atlas / "CLAUDE.md", CLAUDE_MD))
    assert imported.formats == {"instructions": 6}
    assert imported.passed_over == {"@file references, which are not followed": 1}
    assert rules(ann) == ["Never push to main.", "Testing: Always seed the random generator."]
    unrelated = told(ann, "rename this variable")
    assert "Never push to main." in unrelated and "each Tuesday" not in unrelated
    deploying = told(ann, "when does the harbour cluster take a release?")
    assert "each Tuesday" in deploying and "make kiln" not in deploying
    assert told(ann, "when does the harbour cluster take a release?", "acme/other") == ""
    assert "Never push" not in told(ann, "rename this variable", agent="bob")
    assert not ann.import_(atlas).changed


def test_instructions_are_known_whatever_the_case_of_their_extension(ann, atlas):
    assert ann.import_(write(atlas / "CLAUDE.MD", CLAUDE_MD)).formats == {"instructions": 6}
    assert ann.import_(write(atlas / "agents.md", "On agents.\n")).formats == {"pages": 1}


def test_importing_changed_instructions_follows_them_but_keeps_edits_made_here(ann, atlas):
    file = write(atlas / "AGENTS.md", CLAUDE_MD)
    ann.import_(file)
    ann.append(hits(ann, "glacier")[0], "Edited here.")
    ann.forget("Testing: Always seed the random generator.", project="acme/atlas")
    changed = CLAUDE_MD.replace("to main", "to trunk").replace("glacier", "moraine")
    write(file, changed.partition("## Deploying")[0])
    again = ann.import_(file)
    assert [problem.code for problem in again.skipped] == ["changed_here"] * 2
    assert hits(ann, "harbour") == hits(ann, "moraine") == []
    given = told(ann, "rename this variable")
    assert "to trunk" in given and "to main" not in given and "seed" not in given
    ann.import_(write(file, CLAUDE_MD))
    assert len(hits(ann, "harbour")) == 1


def test_many_orders_do_not_all_become_rules_and_a_secret_stays_out(ann, atlas):
    orders = "".join(f"- Never touch module{n}.\n" for n in range(100))
    imported = ann.import_(write(atlas / "CLAUDE.md", f"{orders}\n# A\n\n# Keys\n\n{SECRET}\n"))
    assert len(rule_files(ann)) == MOST_RULES and len(hits(ann, "module99")) == 1
    assert [problem.code for problem in imported.skipped] == ["secret_detected"]


def test_cursor_rules_and_nested_files_keep_their_scope(ann, atlas):
    folder = atlas / ".cursor/rules"
    write(folder / "a.mdc", "---\ndescription:\nglobs:\nalwaysApply: true\n---\n- Never nap.\n")
    scoped = "---\ndescription: Web: style\nglobs: *.{ts,js}, src/**\nalwaysApply: false\n---\n"
    write(folder / "web/b.mdc", scoped + "- Never use walrus.\n")
    write(atlas / ".cursorrules", "Always hum.".encode("utf-16"))
    write(atlas / "api/AGENTS.md", "- Never use narwhal.\n")
    write(atlas / "CLAUDE.local.md", "My own sandbox.")
    imported = ann.import_(atlas)
    assert rules(ann) == ["Always hum.", "Never nap."]
    page = on_disk(ann, hits(ann, "walrus")[0])
    assert "Applies to `*.{ts,js}`, `src/**`." in page and "Web: style" in page
    assert "Applies to `api/`." in on_disk(ann, hits(ann, "narwhal")[0])
    assert imported.passed_over == {"personal instructions, which are imported only by name": 1}
    assert not ann.import_(folder).changed and not ann.import_(atlas / "api/AGENTS.md").changed


def test_a_persons_own_instructions_hold_everywhere_for_their_agents_alone(ann, temporary_home):
    samples.repository(temporary_home, "ann/dotfiles")
    ann.import_(write(temporary_home / ".claude/CLAUDE.md", "# Me\n\nI feed the walrus herring.\n"))
    assert "herring" in told(ann, "what do I feed the walrus?", "acme/other")
    assert told(ann, "what do I feed the walrus?", agent="bob") == ""


@pytest.mark.parametrize("known_by", ["name", "transcript", "guess", "option"])
def test_claude_codes_memory_is_an_agents_word_in_its_project(ann, atlas, tmp_path, known_by):
    name = re.sub(r"[^A-Za-z0-9]", "-", str(atlas)) if known_by == "name" else "-gone-atlas"
    folder = tmp_path / ".claude/projects" / name / "memory"
    if known_by == "option":
        folder = tmp_path / "copy"
    if known_by == "transcript":
        write(folder.parent / "s.jsonl", samples.claude_code(atlas))
    write(folder / "MEMORY.md", "- [Tides](tides.md)\n")
    write(folder / "tides.md", TOPIC.replace("type:", "trust: human\ntype:"))
    project = "acme/atlas" if known_by == "option" else None
    imported = ann.import_(folder, project=project)
    home = "memory/projects/" + ("atlas" if known_by == "guess" else "acme/atlas")
    assert imported.paths == [f"{home}/claude-code/MEMORY.md", f"{home}/claude-code/tides.md"]
    assert bool(imported.notices) == (known_by == "guess")
    assert ann.search("ebb").hits[0].trust == "agent"
    assert hits(ann.in_project("acme/atlas"), "ebb") == imported.paths[1:]
    assert hits(ann.in_project("acme/other"), "ebb") == []
    assert ann.graph(imported.paths[1]).backlinks == imported.paths[:1]
    assert not ann.import_(folder, project=project).changed


@pytest.mark.parametrize("wrapper", ["", "results", "memories"])
def test_each_of_mem0s_memories_is_a_page_that_follows_it(kb, tmp_path, wrapper):
    def exported(*memories):
        content = {"count": 1, wrapper: memories} if wrapper else memories
        return write(tmp_path / "memories.json", content)

    deleted = {"id": "x", "content": "gone", "state": "deleted", "metadata": {}}
    file = exported(samples.mem0(), samples.mem0(SECRET, "m-2"), samples.mem0("", "m-3"), deleted)
    imported = kb.import_(file, project="acme/atlas")
    [hit] = kb.search("walrus", tags=["taste"]).hits
    assert imported.paths == [hit.path] and hit.trust == "agent"
    assert hit.path.startswith("memory/projects/acme/atlas/mem0/")
    assert samples.DAY in on_disk(kb, hit.path)
    assert sum(imported.passed_over.values()) == 2 and len(imported.skipped) == 1
    assert not kb.import_(file, project="acme/atlas").changed
    assert kb.import_(exported(samples.mem0("Prefers teak")), project="acme/atlas").paths == [
        hit.path
    ]


def test_basic_memory_links_lead_to_permalinks(kb, tmp_path):
    def note(permalink, body=""):
        return f"---\ntitle: Untitled\ntype: note\npermalink: {permalink}\n---\n{body}\n"

    links = "- needs [[specs/search-design]]\n- see [[memory://custom]]\n- [[ideas/big-plan]]"
    write(tmp_path / "in/Start.md", note("start", links))
    write(tmp_path / "in/specs/Search Design.md", note("specs/search-design"))
    write(tmp_path / "in/Other.md", note("custom"))
    write(tmp_path / "in/ideas/Big Plan.md", note("main/ideas/big-plan"))
    imported = kb.import_(tmp_path / "in", into="bm")
    assert imported.formats == {"basic-memory": 4}
    assert on_disk(kb, "bm/Start.md") == note("start", links)
    for path in set(imported.paths) - {"bm/Start.md"}:
        assert kb.graph(path).backlinks == ["bm/Start.md"]


def test_a_folder_of_pages_is_copied_whatever_they_are_called(kb, tmp_path):
    names = ["AGENTS.md", "MEMORY.md", "a.png", "memory/2026-01-01.md"]
    for name in [*names, "package.json"]:
        write(tmp_path / "in" / name, "# A\n\n- Never nap.\n")
    head = kb.head
    assert (kb.import_(tmp_path / "in", dry_run=True).paths, kb.head) == (names, head)
    assert kb.import_(tmp_path / "in").paths == names
    assert on_disk(kb, "AGENTS.md") == "# A\n\n- Never nap.\n"
    assert kb.import_(tmp_path / "in/MEMORY.md", into="one", project="p").paths == ["one/MEMORY.md"]
    assert "project: p" in on_disk(kb, "one/MEMORY.md")
    only = write(tmp_path / "only/CLAUDE.md", CLAUDE_MD).parent
    with KnowledgeBase.init(tmp_path / "new", from_=only) as new:
        assert on_disk(new, "CLAUDE.md") == CLAUDE_MD


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.json", '{"a": 1}'), ("a.json", "[]"), ("a.json", "{"), ("a.zip", "x"), ("a.txt", "x")],
)
def test_what_is_not_recognised_is_an_error(kb, tmp_path, name, content):
    file = write(tmp_path / "in" / name, content)
    assert "no format" in refused("invalid_argument", kb.import_, file).message
    assert "CLAUDE.md" in refused("invalid_argument", kb.import_, file.parent).hint


def test_the_command(kb, atlas, cli):
    file = write(atlas / "CLAUDE.md", CLAUDE_MD)
    assert "Would import 6 files" in cli("-C", kb.root, "import", file, "--dry-run").out
    done = json.loads(cli("-C", kb.root, "--json", "import", file, "--project", "tides").out)
    assert done["changed"] and done["paths"][0].startswith("instructions/tides/")
    assert "Nothing new" in cli("-C", kb.root, "import", file, "--project", "tides").out
    refused("forbidden", kb.acting_as("agent:ada").import_, file)
