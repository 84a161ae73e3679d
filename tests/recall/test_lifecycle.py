from datetime import timedelta

from gitmem.recall.context import ContextRequest, context
from gitmem.recall.corpus import Listing
from tests.index.indexed import NOW, Indexed, page

PORTS = {
    "80.md": "The port is 80.",
    "81.md": page("The port is 81.", supersedes="80"),
    "82.md": page("The port is 82.", supersedes="[[81]]"),
}


def statuses(corpus):
    return {card.path: card.status + "?" * card.contested for card in corpus.cards()}


def codes(corpus):
    return [(problem.path, problem.line, problem.code) for problem in corpus.lifecycle_problems()]


def test_a_chain_gives_its_newest_and_old_hits_point_to_it(base):
    assert base.commit(PORTS).found("port") == ["82.md"]
    assert base.corpus().chain("81.md") == ["82.md", "81.md", "80.md"]
    oldest = base.search("80", status="superseded").hits[0]
    assert (oldest.path, oldest.superseded_by, oldest.current) == ("80.md", "81.md", ["82.md"])
    assert "1 page matches with another status" in base.search('"is 80"').notices[0]


def test_retracting_the_newest_revives_the_one_before_and_a_middle_one_revives_nothing(base):
    base.commit(PORTS | {"82.md": page("port", supersedes="81", status="retracted")})
    assert base.found("port") == ["81.md"]
    base.commit(PORTS | {"81.md": page("port", supersedes="80", status="retracted")})
    assert statuses(base.corpus()) == {
        "80.md": "superseded",
        "81.md": "retracted",
        "82.md": "active",
    }


def test_two_successors_are_contested_until_one_page_replaces_both(base):
    base.commit(PORTS | {"90.md": page("port", supersedes="80.md")})
    assert [(hit.path, hit.contested) for hit in base.search("port 90").hits] == [
        ("90.md", True),
        ("82.md", True),
    ]
    base.commit({"99.md": page("port", supersedes=["82", "90"])})
    assert [(hit.path, hit.contested) for hit in base.search("port").hits] == [("99.md", False)]


def test_a_cycle_stands_contested_and_is_reported(base):
    base.commit({"a.md": page(supersedes="b"), "b.md": page(supersedes="a")})
    assert statuses(base.corpus()) == {"a.md": "active?", "b.md": "active?"}
    assert codes(base.corpus()) == [
        ("a.md", 2, "supersedes_cycle"),
        ("b.md", 2, "supersedes_cycle"),
    ]
    base.commit({"c.md": page(supersedes="a")})
    assert statuses(base.corpus()) == {"a.md": "superseded", "b.md": "superseded", "c.md": "active"}


def test_claims_that_have_no_effect_are_reported(base):
    base.commit(
        {
            "a.md": "human",
            "agents/ada/b.md": page(supersedes="a.md"),
            "c.md": page(title="C", supersedes="missing.md"),
            "d.md": page(supersedes="d.md"),
            "e.md": page(supersedes="twin"),
            **dict.fromkeys(["x/twin.md", "y/twin.md"], "either"),
        }
    )
    assert set(statuses(base.corpus()).values()) == {"active"}
    assert codes(base.corpus()) == [
        ("agents/ada/b.md", 2, "supersedes_higher_trust"),
        ("c.md", 3, "dangling_supersedes"),
        ("d.md", 2, "supersedes_cycle"),
        ("e.md", 2, "dangling_supersedes"),
    ]


def test_a_long_chain_needs_no_recursion(base):
    base.commit({f"{n}.md": page("port", supersedes=f"{n - 1}.md") for n in range(1, 1200)})
    assert base.found("port") == ["1199.md"]


def test_a_mount_supersedes_only_its_own_pages(base, tmp_path):
    wiki = {"new.md": page(supersedes=["old.md", "ours.md"], trust="human"), "old.md": ""}
    mount = Indexed(tmp_path / "wiki").commit(wiki).repo("@kb-wiki")
    corpus = base.commit({"ours.md": page(trust="external"), "old.md": ""}).corpus(mount)
    assert [path for path, status in statuses(corpus).items() if status != "active"] == [
        "@kb-wiki/old.md"
    ]


def test_expiry_follows_the_clock_and_the_sweep(base):
    base.commit({"a.md": page(valid_to="2026-06-10"), "knowledge/_swept/b.md": "old"})
    assert list(statuses(base.corpus()).values()) == ["active", "expired"]
    assert list(statuses(base.corpus(now=NOW + timedelta(days=1))).values()) == ["expired"] * 2


def test_listings_flags_and_suggestions(base):
    copy = "ops/deploy.conflict-0123abcd.md"
    base.commit(
        {"ops/deploy.md": "", copy: "", "ops/db/cafe\u0301.md": "", "z.md": "---\na: [\n---\n"}
    )
    corpus = base.corpus()
    assert corpus.listing() == Listing({"ops": 3}, ["z.md"])
    assert corpus.listing("ops") == Listing({"ops/db": 1}, [copy, "ops/deploy.md"])
    assert [card.path for card in corpus.cards() if card.conflict] == [copy, "ops/deploy.md"]
    assert corpus.card("ops/db/café.md").path == "ops/db/cafe\u0301.md"
    assert corpus.invalid() == ["z.md"]
    for typed in ("ops/deplyo.md", "deploy.md", "OPS/Deploy.md"):
        assert corpus.similar_paths(typed)[0] == "ops/deploy.md"


ENTRY, NOTE = "knowledge/conventions/port.md", "notes/archive/2026-06/port.md"


def filed(**entry):
    """One finding in its four places, beside another that has only the digest's."""
    return {
        ENTRY: page("The gateway port is 8080.", note="aa11", agent="ada", **entry),
        NOTE: page("The gateway port is 8080. Seen in tcpdump.", note="aa11", id="n-1"),
        "notes.md": "## Digest 2026-06-01\n\n- Port (ada) <!-- note=aa11 -->\n  - gateway 8080\n"
        "- Lint with ruff <!-- note=bb22 -->\n",
        "knowledge/agents/ada.md": "# Ada\n\n### 2026-06-01: Port\n<!-- note=aa11 -->\n"
        "gateway 8080\n\n### 2026-06-02: Own\n\nI prefer the gateway's staging copy.\n",
    }


def test_one_finding_is_one_hit(base):
    base.commit(filed())
    assert base.found("8080") == base.found("8080", status="any") == [ENTRY]
    assert base.found("tcpdump") == [NOTE]
    assert base.found("ruff") == ["notes.md"]
    assert base.found("aa11") == []
    own = base.search("gateway").hits[1]
    assert (own.path, "8080" in own.snippet) == ("knowledge/agents/ada.md", False)


def test_a_withdrawn_finding_comes_back_through_no_copy(base):
    correction = {"knowledge/conventions/new.md": page("Gateway: 9090.", supersedes="n-1")}
    withdrawals = (filed(status="retracted"), filed(valid_to="2026-01-01"), filed() | correction)
    for files in withdrawals:
        corpus = base.commit(files).corpus()
        assert base.found("8080 tcpdump") == []
        for task in ("gateway port lint digest", "zeppelin", ""):
            given = context(corpus, ContextRequest(task, agent="ada")).context
            assert "8080" not in given
            assert "ruff" in given or not task


def test_a_correction_and_its_own_archived_note_do_not_contest_each_other(base):
    claim = page("Gateway: 9090.", note="cc33", supersedes="notes/inbox/port.md", agent="bo")
    base.commit(filed() | {"knowledge/conventions/new.md": claim, "notes/archive/new.md": claim})
    [hit] = base.search("9090 8080").hits
    assert (hit.path, hit.contested, hit.supersedes) == (
        "knowledge/conventions/new.md",
        False,
        [ENTRY],
    )


def test_a_note_key_elsewhere_means_nothing(base):
    base.commit(filed() | {"agents/eve/x.md": page("8080", note="aa11", status="retracted")})
    assert base.found("tcpdump") == [NOTE]


def test_a_note_filed_by_two_machines_is_one_finding(base):
    twin = "knowledge/conventions/twin.md"
    base.commit(filed() | {twin: filed()[ENTRY], "knowledge/_swept/a.md": filed()[ENTRY]})
    assert (base.found("8080"), base.found("tcpdump")) == ([ENTRY], [NOTE])
    assert base.commit({"new.md": page(supersedes=twin)}).found("8080") == []


def test_an_approved_claim_from_lower_trust_stands(base):
    base.commit({"a.md": page(status="superseded"), "b.md": page(supersedes="a", trust="agent")})
    assert (base.corpus().card("a.md").superseded_by, codes(base.corpus())) == ("b.md", [])
