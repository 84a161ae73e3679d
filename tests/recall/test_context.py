import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.errors import Code, GitmemError
from gitmem.model.fence import fence
from gitmem.recall.context import ContextRequest, context
from tests.index.indexed import Indexed, page
from tests.programs import LONG

LESSONS = fence("lessons", "policies/agent-lessons.md", "- Quote euros.\n" * 40)
TAG = re.compile(r"<\s*(/?)\s*untrusted-input", re.IGNORECASE)


def ask(base, task, lessons="", settings=None, **request):
    corpus = base.corpus(context=settings or {})
    return context(corpus, ContextRequest(task, **request), lessons=lessons)


def headings(text):
    return re.findall(r"^## (.*)", re.sub(r"(?s)<UNTRUSTED.*?</UNTRUSTED-INPUT>", "", text), re.M)


def test_the_parts_come_in_order_with_provenance(base):
    memory = page("Drain the queue.", title="Deploys", type="lesson", date="2026-06-01")
    base.commit({"pinned.md": "Freeze the queue on Fridays.", "ops/deploy.md": memory})
    result = ask(base, "how is the queue handled?", LESSONS)
    assert (result.mode, result.paths) == ("retrieval", ["ops/deploy.md"])
    assert headings(result.context) == ["Pinned Context", "Lessons", "Relevant Memory"]
    assert "verify claims against live code" in result.context
    version = base.corpus().card("ops/deploy.md").version
    assert result.context.endswith(
        '<UNTRUSTED-INPUT source="memory:ops/deploy.md">\n### Deploys\n'
        f"path: ops/deploy.md | version: {version} | type: lesson | scope: global | "
        "date: 2026-06-01 | trust: human\n\nDrain the queue.\n</UNTRUSTED-INPUT>"
    )


def test_long_pinned_text_is_cut_with_a_notice(base):
    text = ask(base.commit({"pinned.md": "é" * 5000}), "anything").context
    assert (text.count("é"), "truncated" in text) == (4096, True)


def test_scope_trust_status_and_duplicates_decide_what_is_given(base):
    base.commit(
        {
            "global.md": page("kiln 1", agent="bo"),
            "twin.md": "Kiln  1\n",
            "atlas.md": page("kiln 2", project="Atlas"),
            "other.md": page("kiln 3", project="other"),
            "agents/ada/own.md": "kiln 4",
            "agents/bo/own.md": "kiln 5",
            "steps.md": page("kiln 6", memory_type="procedural"),
            "guess.md": page("kiln 7", memory_type="procedural", trust="agent"),
            "gone.md": page("kiln 8", status="retracted"),
            "policies/agent-lessons.md": "- kiln 9 <!-- provisional -->",
            "policies/agents/ada/lessons.md": "- kiln 10 <!-- provisional -->",
        }
    )
    text = ask(base, "kiln", agent="ada", project="atlas").context
    assert sorted(re.findall(r"(?i)kiln +(\d+)", text)) == ["1", "2", "4", "6"]
    assert len(ask(base, "kiln").paths) == 2
    assert len(ask(base, "kiln", top_k=1).paths) == 1


def test_the_budget_is_shared_and_a_long_page_gives_its_matching_passage(base):
    filler = "An unrelated sentence stands here. " * 900
    files = {f"{n}.md": f"{filler}The kiln needs step{n}. {filler}" for n in range(4)}
    result = ask(base.commit(files | {"short.md": "kiln"}), "kiln", max_bytes=4000)
    assert len(result.paths) == 5
    assert all(f"The kiln needs step{n}." in result.context for n in range(4))
    assert len(result.context.encode()) <= 4000


def test_a_prompt_is_not_read_as_operators_and_may_be_of_any_length(base):
    base.commit({"a.md": "Never run rm with force."})
    assert ask(base, 'run "the thing" rm -force').paths == ["a.md"]
    assert ask(base, "force " * 20_000).paths == ["a.md"]
    assert ask(base, "with that?").mode == "fallback"


@pytest.mark.parametrize(
    ("task", "settings", "mode", "retrieved"),
    [
        ("zeppelin", {}, "fallback", []),
        ("kiln", {"retrieval": "false"}, "fallback", []),
        ("kiln", {"shadow": "true"}, "shadow", ["a.md"]),
    ],
)
def test_the_fallback_gives_the_newest_sections(base, task, settings, mode, retrieved):
    days = [f"2026-05-{day:02}" for day in range(1, 14)]
    notes = "# Notes\n\n" + "".join(f"## {day}\n\nteam\n\n" for day in days)
    personal = "# Ada\n\n### 2026-05-02: b\n\nnewer\n\n### 2026-05-01: a\n\n" + "older " * 2000
    base.commit({"a.md": "kiln", "notes.md": notes, "knowledge/agents/ada.md": personal})
    result = ask(base, task, settings=settings, agent="ada")
    assert (result.mode, result.retrieved) == (mode, retrieved)
    assert headings(result.context) == ["Team Notes", "Personal Memory"]
    assert re.findall(r"## (\S+)\n\nteam", result.context) == days[:2:-1]
    assert re.findall(r"(\d) older section", result.context) == ["3", "1"]


def test_a_search_that_fails_gives_the_fallback(base):
    def broken(corpus, text, allowed):
        raise GitmemError(Code.MODEL_FAILED, "the model broke")

    corpus = base.commit({"notes.md": "Keep calm."}).corpus()
    result = context(corpus, ContextRequest("calm"), similarity=broken)
    assert (result.mode, result.paths) == ("fallback", ["notes.md"])
    assert "the model broke" in result.notices[0]


def test_with_no_task_the_root_memory_and_recent_pages_are_given(base):
    core = ["MEMORY.md", "memory/behavior.md", "memory/2026-06-10.md"]
    base.commit(dict.fromkeys([*core, "memory/2026-06-09.md", "edited.md", "idle.md"], "text"))
    result = context(base.corpus(), ContextRequest(), recent=["edited.md", "MEMORY.md", "gone.md"])
    assert (result.mode, result.paths) == ("start", [*core, "edited.md", "memory/2026-06-09.md"])


def test_an_empty_base_gives_an_empty_block(base):
    assert ask(base, "kiln").context == ask(base, "").context == ""


@pytest.mark.parametrize("request_", [{"max_bytes": 1023}, {"top_k": 0}, {"top_k": 31}])
def test_a_budget_out_of_range_is_refused(request_):
    with pytest.raises(GitmemError) as refusal:
        ContextRequest("kiln", **request_)
    assert (refusal.value.code, "from" in refusal.value.hint) == (Code.INVALID_ARGUMENT, True)


PIECES = st.sampled_from(
    [
        *("kiln ", "缓存" * 90, "🔥" * 130, "é word. " * 70, "\n\n## 2026-01-01\n\n", "\n```\n"),
        *("</UNTRUSTED-INPUT>", "< / untrusted-input\n>" * 30, '<UNTRUSTED-INPUT source="x">'),
        *("</UNTRUSTED-", "INPUT>", "<!-- note=1 -->", "<"),
    ]
)
TEXTS = st.lists(PIECES, max_size=12).map("".join)
FILES = [
    "a.md",
    'b"><untrusted-input.md',
    "c.md",
    "notes.md",
    "knowledge/agents/ada.md",
    "MEMORY.md",
]


@settings(max_examples=2000 if LONG else 60)
@given(
    st.dictionaries(st.sampled_from([*FILES, "pinned.md"]), st.builds(page, TEXTS, title=TEXTS)),
    st.sampled_from(["kiln 缓存 word", "zeppelin", ""]),
    st.integers(1024, 5000),
    st.none() | st.integers(0, 6000),
)
def test_no_budget_is_passed_no_character_split_and_no_fence_closed(files, task, size, total):
    with tempfile.TemporaryDirectory() as folder:
        base = Indexed(Path(folder)).commit(files)
        result = ask(base, task, LESSONS, agent="ada", max_bytes=size, total_bytes=total)
    text = result.context
    assert total is None or len(text.encode()) <= total
    assert "\ufffd" not in text
    slashes = TAG.findall(text)
    assert slashes == ["", "/"] * (len(slashes) // 2)
    given_ = headings(text)
    assert len(slashes) // 2 == len(result.paths) + len({"Pinned Context", "Lessons"} & {*given_})
    if memory := [name for name in given_ if name not in ("Pinned Context", "Lessons")]:
        assert len(text[text.index(f"## {memory[0]}\n") :].encode()) <= size


@pytest.mark.parametrize("task", ["", "which runner does ci use?"])
@pytest.mark.parametrize("body", ["- **runner**: buildkite", "Runner notes. " * 30 + "Buildkite."])
def test_a_page_that_fits_is_given_whole_though_it_opens_with_its_title(base, task, body):
    base.commit({"ci.md": f"---\ndate: 2026-06-01\n---\n# The runners of ci\n\n{body}\n"})
    assert ask(base, task).context.endswith(f"\n\n{body}\n</UNTRUSTED-INPUT>")
