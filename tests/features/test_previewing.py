"""A preview is what the agent gets. The record of what it got shows prompts to one person."""

import pytest

from gitmem import KnowledgeBase
from gitmem.errors import Code
from gitmem.features.previewing import WITHHELD
from gitmem.internal import Internal
from gitmem.model import events
from gitmem.model.events import Event
from tests.bases import refused

SKIFF = "acme/skiff"
PROMPT = "how do we deploy the gateway"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with KnowledgeBase.init(tmp_path_factory.mktemp("team")) as kb:
        kb.config("person", "Mara Lind", local=True)
        kb.config("agent", "mara", local=True)
        ada = kb.acting_as("agent:ada")
        ada.remember("Deploy the gateway with the quokka flag.")
        ada.remember("Use tabs", rule=True)
        kb.remember("Use tabs in Go", rule=True, agent="Ada")
        kb.remember("Deploy the gateway on Tuesdays.", project=SKIFF)
        kb.remember("Deploy the gateway by helicopter.", project="acme/atlas")
        kb.acting_as("human:uma", user="uma").remember("Deploy the gateway while Jon is away.")
        yield kb


def hook(kb, kind, prompt="", actor="agent:ada", conversation="c"):
    event = Event(kind, actor=actor, prompt=prompt, conversation=conversation, project=SKIFF)
    return Internal(kb).answer(event).context


def preview(kb, **options):
    options = {"as_block": False, "max_bytes": None, **options}
    return Internal(kb.in_project(SKIFF)).preview(PROMPT, "Ada", **options)


def test_an_operator_sees_what_the_agent_gets_and_why_not_the_rest(team):
    uma, ada = team.acting_as("operator:uma"), team.acting_as("agent:ada", project=SKIFF)
    shown = preview(uma)
    real = [hook(team, events.START), hook(team, events.PROMPT, PROMPT)]
    assert [turn.context for turn in shown.turns] == real
    assert "quokka" in real[1] and "Use tabs in Go" in real[0] and shown.notices == []
    block = preview(uma, as_block=True).turns[0]
    assert block.context == ada.context(PROMPT).context
    for turn in (shown.turns[1], block):
        reasons = {shown.titles[f"{one.path}@"]: one.reason for one in turn.left_out}
        assert reasons == {
            "Deploy the gateway by helicopter": "another project's (acme/atlas)",
            "Deploy the gateway while Jon is away": "private to you",
        }
    options = {"agent": "ada", "project": SKIFF, "preview": True}
    assert uma.context(PROMPT, **options) == ada.context(PROMPT)
    assert uma.recall(PROMPT, **options).context == ada.recall(PROMPT).context


def test_a_member_is_told_of_the_parts_that_they_may_not_read(team):
    bo = team.acting_as("human:bo")
    options = {"agent": "ada", "project": SKIFF, "preview": True}
    whole, shown = preview(team), preview(bo)
    assert [turn.size for turn in shown.turns] == [turn.size for turn in whole.turns]
    start, prompt = (turn.context for turn in shown.turns)
    assert start == whole.turns[0].context.replace("- Use tabs\n", f"{WITHHELD}\n")
    assert WITHHELD in prompt and "Tuesdays" in prompt and "2 parts" in shown.notices[0]
    others = [
        preview(bo, as_block=True),
        bo.context(PROMPT, **options),
        bo.recall(PROMPT, **options),
    ]
    for result in (shown, *others):
        assert "quokka" not in repr(result) and "agents/ada/deploy" not in repr(result)
        assert WITHHELD in repr(result) and "may not read" in result.notices[0]
    refused(Code.FORBIDDEN, preview, team.acting_as("agent:bo"))
    refused(Code.FORBIDDEN, preview, team.acting_as("guest"))


@pytest.mark.parametrize(
    ("actor", "is_remote", "prompts"),
    [
        (None, False, ["what a tide"]),
        ("human:mara", True, ["what a tide"]),
        ("human:Mara Lind", True, ["what a tide"]),
        ("operator:mara", True, ["what a tide"]),
        ("operator", True, [None]),
        ("operator:jon", False, [None]),
        ("human:jon", True, []),
    ],
)
def test_a_hooks_prompt_shows_to_this_machines_user_alone(team, actor, is_remote, prompts):
    conversation = f"{actor} {is_remote}"
    hook(team, events.PROMPT, "what a tide", "agent:default", conversation)
    reader = team.acting_as(actor)
    if is_remote:
        reader = Internal(reader).from_elsewhere("")
    assert [run.prompt for run in reader.told(conversation).runs] == prompts


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("is the slipway winch oiled", "covers 100%"),
        ("slipway zebra", "covers 50%"),
        ("what did Boatyard Seven say", "named as a part of the prompt"),
        ("why?\n```\nError: slipway winch jammed at the drum\n```", "quotes a part of the prompt"),
    ],
)
def test_a_reason_repeats_a_prompts_words_only_to_its_person(team, prompt, reason):
    text = "The slipway winch is oiled, or `Error: slipway winch jammed at the drum` shows."
    team.memoize("yard.md", f"# Boatyard Seven\n\n{text}", replace=True)
    Internal(team.acting_as("agent:bot")).from_elsewhere("jon").recall(prompt, conversation=reason)
    for reader, is_own in ((team, False), (team.acting_as("human:jon"), True)):
        [run] = reader.told(reason).runs
        [said] = [one.why for one in run.given] + [one.reason for one in run.left_out]
        assert ("slipway" in said or "boatyard" in said.lower()) == is_own
        assert is_own or reason in said


def test_the_prompt_of_a_token_with_no_name_is_not_this_machines_users(team):
    Internal(team).from_elsewhere("").recall("what a swell", conversation="far")
    assert [run.prompt for run in team.told("far").runs] == [None]


def test_what_was_told_keeps_the_title_that_it_had_then(kb):
    written = kb.remember("The ramp opens at seven.")
    kb.recall("when the ramp opens", conversation="c")
    kb.edit(written.path, kb.get(written.path).text.replace("seven", "eight"))
    assert kb.told("c").titles == {f"{written.path}@{written.version}": "The ramp opens at seven"}
