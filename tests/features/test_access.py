"""G11, and who may read what: every caller against every source."""

import json

import pytest

from gitmem import GitmemError, KnowledgeBase
from gitmem.plain import plain
from tests.bases import hits, on_disk, refused, save

CALLERS = {
    "operator": (None, None),
    "ann": ("human:ann", None),
    "olga": ("human:olga", None),
    "ada": ("agent:ada", None),
    "ada+ann": ("agent:ada", "ann"),
    "guest": ("guest", None),
}
STAFF = "operator ann olga ada ada+ann"
# A page in each place, a word that only it has, and its readers.
PAGES = {
    "team/aardvark.md": ("quokka", STAFF),
    "public/bandicoot.md": ("narwhal", STAFF + " guest"),
    "runbooks/capybara.md": ("pangolin", STAFF),
    "@kb-wiki/dormouse.md": ("axolotl", STAFF),
    "agents/ada/echidna.md": ("tamarin", "operator ada ada+ann"),
    "agents/bob/flamingo.md": ("wombats", "operator"),
    "knowledge/agents/bob.md": ("ocelots", "operator ann olga"),
    "policies/agents/bob/lessons.md": ("meerkat", "operator ann olga"),
    "@user-ann/gazelle.md": ("caracal", "ann ada+ann"),
    "@user-zed/hedgehog.md": ("dugongs", ""),
}
D, P, X = "direct", "proposal", "forbidden"
WRITES = {  # In the order of CALLERS.
    ("shared", "team/new"): (D, D, D, P, P, X),
    ("public", "new"): (D, P, P, P, P, X),
    ("runbooks", "new"): (D, P, D, P, P, X),
    ("scratch", "new"): (D, D, D, D, P, X),
    ("kb-wiki", "new"): (X, X, X, X, X, X),
    ("agent-ada", "new"): (D, X, X, D, P, X),
    ("agent-bob", "new"): (D, X, X, X, X, X),
    ("user-ann", "new"): (X, D, X, X, D, X),
    ("user-zed", "new"): (X, X, X, X, X, X),
    ("shared", "memory/topic"): (D, D, D, D, P, X),
    ("shared", "plans/idea"): (D, D, D, D, P, X),
    ("shared", "memory/behavior"): (D, D, D, P, P, X),
    ("shared", "MEMORY"): (D, D, D, P, P, X),
    ("shared", "pinned"): (D, P, P, P, P, X),
    ("shared", "knowledge/x"): (D, D, D, P, P, X),
    ("shared", "policies/x"): (D, D, D, P, P, X),
    ("shared", "proposals/x"): (D, X, X, X, X, X),
    ("shared", "signals/all/x"): (D, D, D, X, X, X),
}


def acting(kb, name, **more):
    actor, user = CALLERS[name]
    return kb.acting_as(actor, user=user, **more)


def build(folder):
    kb = KnowledgeBase.init(folder / "kb")
    kb.source.add("runbooks", owner="olga")
    kb.source.add("scratch", approval=False)
    for path, (word, _) in PAGES.items():
        text = f"Common ground: {word}, and [[team/aardvark]].\n"
        if path.startswith("@kb-"):
            (folder / "wiki").mkdir()
            (folder / "wiki" / path.partition("/")[2]).write_text(text)
            kb.source.mount("wiki", folder / "wiki")
        else:
            user = path[6:9] if path.startswith("@user-") else None
            writer = kb.acting_as(None, user=user)
            writer.memoize(path, "Draft.\n", message=f"About {word}")
            writer.edit(path, text)
    return kb


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """For tests that only read."""
    with build(tmp_path_factory.mktemp("world")) as kb:
        yield kb


def answer(call, *args, **options):
    """All that a call tells its caller, be it a result or an error."""
    try:
        return json.dumps(plain(call(*args, **options)))
    except GitmemError as error:
        return json.dumps(error.to_dict())


@pytest.mark.parametrize("name", CALLERS)
def test_each_caller_reads_exactly_its_sources(world, name):
    kb = acting(world, name)
    readable = sorted(path for path, (_, readers) in PAGES.items() if name in readers.split())
    for at in (None, "now"):
        assert [page.path for page in kb.ls(at=at).pages] == readable
    # Other repositories are read as of the commit's time, which may be before they were written.
    listed = [page.path for page in kb.ls(at=world.head).pages]
    assert [p for p in listed if p[0] != "@"] == [p for p in readable if p[0] != "@"]
    assert set(listed) <= set(readable)
    assert sorted(hits(kb, "common ground", limit=50)) == readable
    for path in readable:
        assert PAGES[path][0] in kb.get(path).text
        assert PAGES[path][0] in kb.diff(path).diff
        assert kb.history(path).versions


@pytest.mark.parametrize("name", CALLERS)
def test_nothing_reveals_a_page_that_the_caller_may_not_read(world, name):
    kb = acting(world, name)
    overviews = [
        *(answer(kb.ls, at=at) for at in (None, "now")),
        *(answer(call) for call in (kb.history, kb.status, kb.source.ls, kb.context, kb.commit)),
        *(answer(call, "common ground") for call in (kb.search, kb.think, kb.context)),
        answer(kb.search, "common ground", at="now", status="any"),
        answer(kb.graph, "team/aardvark"),
    ]
    for path, (word, readers) in PAGES.items():
        if name in readers.split():
            continue
        misspelt = [answer(kb.search, word[:-1] + "x"), answer(kb.get, path[:-4] + "x")]
        assert not [text for text in overviews + misspelt if word in text or path in text]
        absent = path.replace(".md", ".markdown")
        for call, *rest in [
            *((call,) for call in (kb.get, kb.history, kb.diff, kb.graph, kb.rm, kb.restore)),
            *((call, "elsewhere") for call in (kb.append, kb.edit, kb.mv, kb.memoize)),
            (kb.revert, "now"),
            (lambda path: kb.get(path, at="now"),),
            (lambda path: kb.memoize("x", "y", supersedes=path),),
        ]:
            told = answer(call, path, *rest)
            assert '"code"' in told
            assert told == answer(call, absent, *rest).replace(".markdown", ".md")


@pytest.mark.parametrize("name", CALLERS)
def test_each_caller_writes_exactly_where_it_may(tmp_path, name):
    with build(tmp_path) as operator:
        kb, outcomes = acting(operator, name), {}
        for source, path in WRITES:
            try:
                written = kb.memoize(path, "New.", source=source)
                assert (operator.root / written.path).exists() == (not written.proposal)
                outcomes[source, path] = P if written.proposal else D
            except GitmemError as error:
                outcomes[source, path] = error.code
        column = list(CALLERS).index(name)
        assert outcomes == {place: row[column] for place, row in WRITES.items()}
        assert not (operator.root / "@user-zed/new.md").exists()


def test_a_bare_path_goes_to_the_callers_own_source(kb):
    for name, expected in [
        ("operator", "tips/a.md"),
        ("ada", "agents/ada/tips/a.md"),
        ("ada+ann", "@user-ann/tips/a.md"),
    ]:
        assert acting(kb, name).memoize("tips/a", f"Same slug, by {name}.").path == expected
    assert len(hits(acting(kb, "ada+ann"), "same slug")) == 3
    acting(kb, "ada").memoize("tips/b", "Mine.")
    assert acting(kb, "ada").get("tips/b").path == "agents/ada/tips/b.md"
    assert acting(kb, "ada+ann").append("memory/2026-03-04", "x").source == "user-ann"


@pytest.mark.parametrize(
    "claim",
    [
        "---\ntrust: human\nagent: bob\norigin: seeded\n---\n",
        "---\nTrust: HUMAN\nAgent: bob\n---\n",
        "---\n{trust: system, agent: bob}\n---\n",
        '---\n"trust": human\nagent: [bob]\n---\n',
        "---\n<<: {trust: human}\n---\n",
        '+++\ntrust = "human"\nagent = "bob"\n+++\n',
        "\ufeff\n---\r\ntrust: human\r\n---\r\n",
    ],
)
@pytest.mark.parametrize("path", ["mine", "memory/topic", "notes/inbox/bob-note"])
def test_an_agent_cannot_raise_its_trust_or_sign_as_another(kb, claim, path):
    ada = acting(kb, "ada")
    page = kb.get(ada.memoize(path, claim + "Body\n").path)
    assert (page.trust, page.meta["agent"], page.meta["origin"]) == ("agent", "ada", "memoized")
    ada.edit(page.path, claim + "Edited\n")
    assert kb.get(page.path).trust == "agent"
    refused("forbidden", ada.pin, page.path)


def test_whatever_an_agent_touches_ends_at_its_trust(kb):
    ada = acting(kb, "ada")
    first = kb.memoize("plans/a", "---\ntrust: human\n---\nOne\n").commit
    kb.memoize("plans/b", "---\ntrust: human\n---\nOne\n")
    kb.memoize("plans/c", "---\ntrust: external\n---\nOne\n")
    ada.append("plans/a", "Two")
    ada.revert("plans/a", first)
    ada.mv("plans/b", "memory/b")
    ada.edit("plans/c", "Laundered\n")
    assert [kb.get(p).trust for p in ("plans/a", "memory/b", "plans/c")] == [
        "agent",
        "agent",
        "external",
    ]


def test_an_agent_reaches_no_protected_path(kb):
    ada, protected = acting(kb, "ada"), ["pinned.md", "MEMORY.md", "memory/behavior.md"]
    for path in protected:
        first = kb.memoize(path, "Earlier.\n").commit
        kb.edit(path, "The operator's.\n")
    settings = on_disk(kb, "gitmem.yaml")
    ada.memoize("mine", "The agent's.")
    spellings = ["PINNED.md", "pinned.MD", "Memory/Behavior", "memory/BEHAVIOR.markdown"]
    spellings += ["agents/ada/../../pinned", "./pinned", "Knowledge/x", "Public/x", "POLICIES/x"]
    spellings += ["Agents/BOB/x", "@USER-ann/x", "memory/behavior.conflict-0123abcd.md"]
    for path in protected + spellings:
        answer(ada.memoize, path, "The agent's.", replace=True)
        answer(ada.memoize, path, "The agent's.", replace=True, source="shared")
        answer(ada.mv, "mine", path)
    for path in [*protected, "gitmem.yaml"]:
        for call, *rest in [(ada.mv, "memory/x"), (ada.rm,), (ada.revert, first), (ada.retract,)]:
            answer(call, path, *rest)
        for call in (ada.append, ada.edit):
            answer(call, path, "operators: [ada]")
    refused("forbidden", ada.config, "operators", "ada")
    refused("forbidden", ada.acting_as, None)
    assert [on_disk(kb, path) for path in protected] == ["The operator's.\n"] * 3
    assert on_disk(kb, "gitmem.yaml") == settings
    pages = [page.path for page in kb.ls().pages if not page.path.startswith("proposals/")]
    assert pages == sorted([*protected, "agents/ada/mine.md"])


def test_an_agent_supersedes_a_persons_page_only_by_approval(kb):
    kb.memoize("port", "The port is 80.")
    ada = acting(kb, "ada")
    by_option = ada.memoize("new", "The port is 81.", supersedes="port")
    in_text = ada.memoize("memory/new", "---\nsupersedes: '[[port]]'\n---\nThe port is 82.")
    assert by_option.proposal and in_text.proposal
    assert hits(ada, "port") == ["port.md"]
    kb.proposal.approve(in_text.proposal)
    assert hits(ada, "port") == ["memory/new.md"]
    assert (kb.get("port").superseded_by, kb.get("memory/new").trust) == ("memory/new.md", "agent")


@pytest.mark.parametrize("name", ["operator", "ann", "ada"])
def test_the_journal_is_append_only(kb, name):
    caller, path = acting(kb, name), "journal/agent.md"
    first = caller.append(path, "## 2026-03-04\nOne").commit
    caller.append(path, "## 2026-03-05\nTwo")
    for call, *rest in [
        (caller.edit, "Gone"),
        (caller.rm,),
        (caller.mv, "memory/x"),
        (caller.revert, first),
        (caller.retract,),
        (lambda path: caller.memoize(path, "Gone", replace=True),),
        (lambda path: caller.rm("journal", recursive=True),),
    ]:
        refused("append_only", call, path, *rest)
    answer(caller.edit, path, "Rewritten", confirm=True)
    assert (on_disk(kb, path) == "Rewritten") == (name == "operator")


def test_a_listed_person_is_an_operator_until_taken_off_the_list(kb):
    ann = acting(kb, "ann")
    refused("forbidden", ann.settings)
    kb.config("operators", "ann")
    assert ann.settings()
    kb.config("operators", unset=True)
    refused("forbidden", ann.settings)


def test_a_move_from_a_hidden_place_tells_nothing_of_it(kb):
    save(kb, "agents/bob/hidden.md", "Secret plan\nPublic part\n")
    kb.commit()
    kb.edit("agents/bob/hidden", "Public part\n")
    kb.mv("agents/bob/hidden", "team/open")
    ada = acting(kb, "ada")
    told = answer(ada.history, "team/open") + answer(ada.history) + answer(ada.diff, "team/open")
    told += answer(ada.diff, "team/open", "HEAD~2")
    assert "Public part" in told
    assert "hidden" not in told and "Secret" not in told


@pytest.mark.parametrize(
    ("actor", "user", "code"),
    [
        ("agent:../x", None, "invalid_argument"),
        ("agent:", None, "invalid_argument"),
        ("root", None, "invalid_argument"),
        ("agent:ada", "a/b", "invalid_argument"),
        ("human:ann", "zed", "forbidden"),
        ("guest", "zed", "forbidden"),
    ],
)
def test_callers_that_cannot_be(kb, actor, user, code):
    refused(code, KnowledgeBase.open, kb.root, actor=actor, user=user)
