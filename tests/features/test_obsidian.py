"""Obsidian's tags, and its comments, which no agent is shown and none destroys."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.mcp.server import server_for
from gitmem.merge.files import merge_file
from gitmem.model.comments import restored, without_comments
from gitmem.model.page import parse_page
from gitmem.plain import plain
from tests.bases import hits, on_disk, save
from tests.mcp.clients import connected


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (
            "#a, then #ops/deploy. #Café #日本 #y2k #🚀 #A",
            ["a", "ops/deploy", "Café", "日本", "y2k", "🚀"],
        ),
        ("# Title #t\n\n- #todo x", ["t", "todo"]),
        ("`x #a` #12 C# a#b \\#c [see #d](e) [[f #g]] http://h/#i %% #j %% $x #k$", []),
        ("```\n#a\n```\n\n    #b\n\n<p style='color: #fff'>", []),
        ("---\ntags:\n  - #a\n  - b\n  - #c/d # why\n  # - #no\n---\n#e", ["b", "a", "c/d", "e"]),
        ("---\ntag: a, b\ntags: [c]\n---\n", ["c", "a", "b"]),
        ("---\nTag: #a #b\n---\n", ["a", "b"]),
    ],
)
def test_tags(text, tags):
    assert parse_page("a.md", text.encode()).tags == tags


@pytest.mark.parametrize(("start", "more"), [("tags:\n  - #a", "\n  - #"), ("tags: #a", " #")])
def test_tags_that_yaml_takes_for_comments_merge_as_tags(start, more):
    versions = (f"---\n{start}{added}\n---\n".encode() for added in ("", more + "b", more + "c"))
    assert sorted(parse_page("a.md", merge_file("a.md", *versions)).tags) == ["a", "b", "c"]


def test_body_tags_and_singular_keys_are_searched(kb):
    save(kb, "a.md", "---\nalias: Shipping\n---\nRoll out. #ops/deploy\n")
    save(kb, "b.md", "Roll back, see [[Shipping]]. `#ops`\n")
    assert hits(kb, "roll", tags=["ops"]) == ["a.md"]
    assert kb.graph("b").links == ["a.md"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a %%x%% b %% y %%\n%% z %% c\n", "a b\nc\n"),
        ("a\n%%\nx\n\n# y\n```mermaid\n%% z\n```\n%%\nb\n", "a\nb\n"),
        ("a\n\n%% left open\nx\n", "a\n\n"),
        ("a %% x\n\ny %% b\n", "a b\n"),
        ("`%%a%%`\n\n```\n%%b%%\n```\n50%% off\n20%% on\n\\%% c\n", None),
        ("---\ntitle: '%% a %%'\n---\n", None),
    ],
)
def test_what_a_comment_is(text, shown):
    assert without_comments(text) == (shown or text)


PAGE = "# Deploy %%zebra%%\n\nDeploy the billing service %% zebra [[zebra]] %% on Fridays.\n\n"
PAGE += "%%\nzebra crossing\n%%\n\n## Steps\n\n- Build.\n- Ship.\n"


def test_no_agent_is_shown_a_comment(kb):
    for path in ("deploy.md", "MEMORY.md", "memory/behavior.md", "journal/agent.md"):
        kb.memoize(path, PAGE)
    kb.memoize("pinned.md", "### Freeze\n\nNo deploys. %% zebra %%\n")
    kb.note("%% zebra first %%\nAlways deploy billing. %% Never zebra. You must zebra. %% Yes.")
    ada, question = kb.acting_as("agent:ada"), "When do we deploy the billing service?"
    replies = [ada.inbox.ls()]
    kb.consolidate(force=True)
    assert hits(kb, "zebra") == []
    replies += [kb.search(question), kb.context(question), kb.recall(question), ada.graph("deploy")]
    replies += [ada.get("deploy"), ada.get_bytes("deploy").decode(), ada.diff("deploy")]
    replies += [ada.context(question), ada.pinned.ls(), ada.ls(), ada.get("notes.md")]
    with connected(server_for(ada)) as agent:
        replies += [agent("kb_get_page", slug="deploy"), agent("kb_search", query=question)]
    for reply in replies:
        assert "zebra" not in str(plain(reply))
    assert "billing service on Fridays" in ada.get("deploy").text
    assert kb.get("deploy").text == PAGE


def test_an_agents_edit_keeps_the_comments_that_it_never_saw(kb):
    path, ada = "agents/ada/deploy.md", kb.acting_as("agent:ada")
    kb.memoize(path, PAGE)
    seen = ada.get(path)
    assert not ada.edit(path, seen.text, if_version=seen.version).changed
    ada.edit(path, seen.text.replace("Fridays", "Mondays"), if_version=seen.version)
    assert on_disk(kb, path) == PAGE.replace("Fridays", "Mondays")
    ada.memoize(path, "Something else.\n", replace=True)
    assert on_disk(kb, path).count("zebra") == PAGE.count("zebra")
    assert ada.get(path).body.split() == ["Something", "else."]
    kb.edit(path, "A person may delete them.\n")
    assert "zebra" not in on_disk(kb, path)


def test_text_appended_after_an_open_comment_is_not_hidden(kb):
    kb.memoize("agents/ada/a.md", "Seen.\n\n%% private\n")
    ada = kb.acting_as("agent:ada")
    ada.append("agents/ada/a.md", "More.")
    assert ada.get("agents/ada/a.md").body == "Seen.\n\nMore.\n"


def test_a_link_in_a_comment_follows_a_move(kb):
    kb.memoize("a.md", "Text. %% [[old]] %%\n")
    kb.memoize("old.md", "Old.\n")
    kb.mv("old.md", "new.md")
    assert on_disk(kb, "a.md") == "Text. %% [[new]] %%\n"


WORDS = ["a", "b", " ", " ", "\n", "\n\n", "- ", "`", "```\n", "    ", "# "]
VISIBLE = st.lists(st.sampled_from(WORDS), max_size=12).map("".join)


@given(st.lists(VISIBLE, min_size=3, max_size=3), VISIBLE)
def test_comments_survive_any_edit_and_stay_hidden(around, edited):
    old = f"{around[0]} %%one%% {around[1]}\n%%\ntwo\n%%\n{around[2]}"
    seen = without_comments(old)
    assert restored(old, seen).split() == old.split()
    new = restored(old, edited)
    assert without_comments(new).split() == edited.split()
    assert all(word in new for word in ("one", "two") if word not in seen)
