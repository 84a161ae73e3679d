"""G13 for moves: every link leads where it led, or the reply names its page."""

import posixpath
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem import KnowledgeBase
from gitmem.model.links import Resolver, links_of
from gitmem.model.page import parse_page
from gitmem.model.paths import folder_of, is_page, name_of, slug_of
from tests.bases import on_disk, save
from tests.programs import LONG, assert_clean


def write(kb, files):
    for path, text in files.items():
        save(kb, path, text)
    kb.commit()


def test_code_is_not_rewritten_and_every_kind_of_link_is(kb):
    links = '[a](event.md) <a href="event.md#h">b</a> [[Label|event]] [c][d]\n\n[d]: event.md\n'
    code = "\n    handlers[0](event)\n\n$f[x](event)$ <!-- [[event]] -->\n"
    write(kb, {"event.md": "Event.\n", "a.md": links + code})
    assert kb.graph("event").backlinks == ["a.md"]
    kb.mv("event.md", "signal.md")
    assert on_disk(kb, "a.md") == links.replace("event", "signal") + code


def test_attachments_are_link_targets(kb):
    write(kb, {"trip/plan.md": "![](./map.png) ![[map.png|200]]\n", "trip/map.png": b"\x89PNG"})
    kb.mv("trip/plan.md", "plan.md")
    assert on_disk(kb, "plan.md") == "![](./trip/map.png) ![[map.png|200]]\n"
    kb.mv("trip/map.png", "trip/old map.png")
    assert on_disk(kb, "plan.md") == "![](./trip/old%20map.png) ![[old map.png|200]]\n"
    kb.mv("trip", "2026/italy")
    assert on_disk(kb, "plan.md") == "![](./2026/italy/old%20map.png) ![[old map.png|200]]\n"
    assert kb.check().problems == []


def test_links_to_folders_and_beyond_the_base_lead_where_they_led(kb):
    inner = "[code](../../src/a.py) [soon](./later.md) [up](../)\n"
    write(
        kb, {"docs/README.md": inner, "docs/img/a.png": "x", "a.md": "[d](docs/) [i](docs/img)\n"}
    )
    kb.mv("docs", "old/manual")
    assert on_disk(kb, "a.md") == "[d](old/manual/) [i](old/manual/img)\n"
    assert on_disk(kb, "old/manual/README.md") == inner.replace("(../", "(../../")


@pytest.mark.parametrize("name", ["budget.md", "Budget.md"])
def test_a_move_takes_over_no_links(kb, name):
    write(kb, {"team/budget.md": "Team.\n", "draft.md": "Draft.\n", "a.md": "[[budget]] [[draft]]"})
    kb.mv("draft.md", name)
    assert on_disk(kb, "a.md") == f"[[team/budget]] [[{slug_of(name)}]]"


def test_a_new_page_whose_name_differs_in_case_takes_over_no_links(kb):
    write(kb, {"team/budget.md": "Team.\n", "a.md": "[[budget]]\n", "b.md": "[[Budget]]\n"})
    kb.memoize("Budget.md", "Mine.\n")
    assert kb.graph("a").links == ["team/budget.md"]
    assert kb.graph("team/budget.md").backlinks == ["a.md"]
    assert kb.graph("Budget.md").backlinks == ["b.md"]


def test_what_cannot_be_mended_is_named(kb, cli):
    write(kb, {"old.md": "Old.\n", "journal/agent.md": "See [[old]].\n", "a.md": "[[old]]\n"})
    assert kb.mv("old.md", "sub/old.md").unmended == []
    assert "journal/agent.md" in cli("-C", kb.root, "mv", "sub/old.md", "new.md").err
    write(kb, {"agents/ada/x.md": "X.\n", "policies/p.md": "[[x]]\n", "agents/bo/y.md": "[[x]]\n"})
    moved = kb.acting_as("agent:ada").mv("agents/ada/x.md", "agents/ada/z.md")
    assert moved.unmended == ["policies/p.md"]


def test_a_move_that_needs_approval_mends_links_when_approved(kb):
    write(kb, {"old.md": "[a](a.md)\n", "a.md": "[[old]]\n"})
    kb.proposal.approve(
        kb.acting_as("agent:ada").mv("old.md", "x/new.md", source="shared").proposal
    )
    assert kb.get("a").body == "[[new]]\n"
    assert kb.get("x/new").body == "[a](../a.md)\n"


def test_consolidation_keeps_links_from_and_to_a_note(kb):
    head = "---\nagent: ada\ndate: 2026-03-04\ncategory: conventions\n---\n"
    text = "Always read [the runbook](../../ops/run.md), ![](map.png) and [that](ada-b.md).\n"
    files = {"notes/inbox/ada-a.md": head + text, "notes/inbox/ada-b.md": head + "Other.\n"}
    files |= {"ops/run.md": "[n](../notes/inbox/ada-a.md)\n", "notes/inbox/map.png": "x"}
    write(kb, files | {"journal/agent.md": "[n](../notes/inbox/ada-a.md)\n"})
    assert kb.consolidate(force=True).unmended == ["journal/agent.md"]
    quoting = [file for file in kb.root.rglob("*.md") if "the runbook" in file.read_text()]
    assert len(quoting) == 4
    for file in (*quoting, kb.root / "ops/run.md"):
        links = links_of(parse_page(file.name, file.read_bytes()))
        assert links
        assert all((file.parent / link.target).is_file() for link in links), file


def settle(*machines):
    for machine in (*machines, *machines):
        machine.sync()
    assert len({machine.head for machine in machines}) == 1
    for machine in machines:
        assert not list(machine.root.rglob("*.conflict-*"))
        assert_clean(machine.root)


def test_what_another_machine_did_meanwhile_follows_a_move(machines):
    a, b = machines(2)
    index = "The [plan](team/plan.md) is late.\n"
    write(a, {"team/plan.md": "[i](../index.md)\n", "team/old.md": "Old.\n", "index.md": index})
    settle(a, b)
    a.mv("team", "org/people")
    a.mv("org/people/old.md", "org/people/former.md")
    b.memoize("new.md", "See [it](team/plan.md), [[old]].\n", supersedes="team/old.md")
    b.edit("index.md", index.replace("late", "done"))
    b.append("team/plan.md", "[n](../new.md)")
    write(b, {"team/added.md": "[p](plan.md) [i](../index.md) ![](a.png)\n", "team/a.png": "x"})
    settle(a, b)
    assert not (a.root / "team").exists()
    assert a.get("new").body == "See [it](org/people/plan.md), [[former]].\n"
    assert a.get("org/people/former").superseded_by == "new.md"
    assert on_disk(a, "index.md") == "The [plan](org/people/plan.md) is done.\n"
    assert on_disk(a, "org/people/plan.md") == "[i](../../index.md)\n[n](../../new.md)\n"
    assert on_disk(a, "org/people/added.md") == "[p](plan.md) [i](../../index.md) ![](a.png)\n"


def test_a_new_file_does_not_follow_a_folder_to_other_readers(machines):
    a, b = machines(2)
    write(a, {"team/plan.md": "Plan.\n"})
    a.note("First.")
    settle(a, b)
    a.mv("team", "public/team")
    a.consolidate(force=True)
    b.memoize("team/salaries.md", "[p](plan.md)\n")
    note = b.note("Second.").path
    settle(a, b)
    assert on_disk(a, "team/salaries.md") == "[p](../public/team/plan.md)\n"
    assert (a.root / note).exists()


NAMES = ["a.md", "A.md", "b (1).md", "README.md", "R&D é.md", "m.png"]
PATHS = st.builds(str.__add__, st.sampled_from(["", "x/", "x/y/", "z/"]), st.sampled_from(NAMES))
STYLES = [
    lambda source, path: f"[t]({quote(relative(source, path))}#h)",
    lambda source, path: f"![t](<./{relative(source, path)}>)",
    lambda source, path: f'<a href="/{quote(path)}">t</a>',
    lambda source, path: f"[[{slug_of(name_of(path))}|t]]",
    lambda source, path: f"![[{slug_of(path)}]]",
]


def relative(source, path):
    return posixpath.relpath("/" + path, "/" + folder_of(source))


def destinations(kb):
    """By the number in each page, the file that each link leads to, for three kinds of reader."""
    files = (file for file in kb.root.rglob("*") if file.suffix in (".md", ".png"))
    data = {file.relative_to(kb.root).as_posix(): file.read_bytes() for file in files}
    number = {path: content.split()[0] for path, content in data.items()}
    resolver, found = Resolver.of(data), {}
    for path in filter(is_page, data):
        for at, link in enumerate(links_of(parse_page(path, data[path]))):
            found[number[path], at, "gitmem"] = number.get(resolver.resolve(path, link))
            if link.kind == "markdown":
                place = posixpath.normpath(posixpath.join("/", folder_of(path), link.target))
                found[number[path], at, "github"] = number.get(place[1:])
            elif resolver.by_file(path, link) == resolver.resolve(path, link):
                found[number[path], at, "obsidian"] = number.get(resolver.by_file(path, link))
    return found


@settings(max_examples=500 if LONG else 25)
@given(st.lists(PATHS, min_size=3, max_size=7, unique_by=str.lower), st.randoms())
def test_after_any_move_every_link_leads_where_it_led(tmp_path_factory, paths, random):
    *paths, free = paths
    with KnowledgeBase.init(tmp_path_factory.mktemp("kb")) as kb:
        for number, path in enumerate(paths):
            links = (style(path, random.choice(paths)) for style in STYLES * 2)
            save(kb, path, f"{number} {' '.join(links)}\n")
        before = destinations(kb)
        old = random.choice(paths)
        if folder_of(old) and random.random() < 0.4:
            kb.mv(folder_of(old), random.choice(["n", "z2/x"]))
        else:
            kb.mv(old, free if is_page(old) == is_page(free) else f"n/{name_of(old)}")
        assert before.items() <= destinations(kb).items()


def with_stale_links(kb):
    return [problem.path for problem in kb.status().problems if problem.code == "stale_links"]


@pytest.mark.parametrize(
    ("link", "stale"),
    [("[[old]]", True), ("[[budget]]", True), ("[[team/budget]]", False), ("[[nothing]]", False)],
)
def test_a_journal_that_a_merge_cannot_mend_is_named_on_every_machine(machines, link, stale):
    a, b = machines(2)
    write(a, {"old.md": "Old.\n", "team/budget.md": "Budget.\n"})
    settle(a, b)
    a.mv("old.md", "budget.md")
    write(b, {"journal/agent.md": f"See {link}.\n"})
    settle(a, b)
    assert on_disk(a, "journal/agent.md") == f"See {link}.\n"
    assert with_stale_links(a) == with_stale_links(b) == (["journal/agent.md"] if stale else [])


def test_a_journal_that_a_scheduled_job_cannot_mend_is_named_for_a_time(tmp_path, clock):
    with KnowledgeBase.init(tmp_path / "kb", clock=clock) as kb:

        def link_and_consolidate(batch):
            notes = [kb.note(f"Note {batch}{number}.").path for number in range(5)]
            kb.append("journal/agent.md", f"See [it](../{notes[0]}).")
            assert "consolidate" in [run.name for run in kb.jobs.run_due()]

        link_and_consolidate("a")
        kb.append("journal/agent.md", "A later entry does not hide it.")
        assert with_stale_links(kb) == ["journal/agent.md"]
        kb.hold.confirm("journal/agent.md")
        assert with_stale_links(kb) == []
        link_and_consolidate("b")
        assert with_stale_links(kb) == ["journal/agent.md"]
        clock.advance(days=15)
        assert with_stale_links(kb) == []
