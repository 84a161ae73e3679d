import codecs
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.errors import Code, GitmemError
from gitmem.model.limits import QUERY_BYTES
from gitmem.recall.filters import Filters
from gitmem.recall.search import search
from tests.index.indexed import KILN_QUESTION, Indexed, page, stubs_and_kiln

WANTED = {
    "adr.md": "As settled in ADR-0042, we retry.",
    "version.md": "We pin python-3.11.7 for now.",
    "file.md": "The entry point is `backend/src/app.py`.",
    "package.md": "Install @org/pkg from the registry.",
    "cpp.md": "The engine is written in C++.",
    "sharp.md": "The client is written in C#.",
    "quote.md": "An unclosed bracket broke the build.",
    "camel.md": "Call getUserById first.",
    "snake.md": "Raise max_retry_count with care.",
    "chinese.md": "我们使用数据库缓存",
    "japanese.md": "デプロイの前にキューを空にする",
    "korean.md": "데이터베이스를 백업합니다",
    "hindi.md": "हम डेटाबेस का उपयोग करते हैं",
    "french.md": unicodedata.normalize("NFD", "Le café de Søren, Straße ﬁve."),
    "backups.md": "backups run nightly",
}
DECOYS = {
    "d/adr.md": page("ADR ADR-0041 and ticket 0042. ADR 0042?", title="ADR index 0042"),
    "d/version.md": page("3.11.2 has 7 fixes, 3 or 11 or 7.", title="3.11 in 7 days"),
    "d/file.md": page("src/main.py and app.js in src; py app", title="The app src py"),
    "d/package.md": page("The org has a pkg. Org pkg.", title="Org and pkg"),
    "d/c.md": page("C is small. Plain C, only C.", title="C programming"),
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return Indexed(tmp_path_factory.mktemp("mixed")).commit(WANTED | DECOYS)


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("ADR-0042", "adr.md"),
        ("adr-0042?", "adr.md"),
        ("3.11.7", "version.md"),
        ("src/app.py", "file.md"),
        ("app.py", "file.md"),
        ("@org/pkg", "package.md"),
        ("C++", "cpp.md"),
        ("c#", "sharp.md"),
        ('"unclosed', "quote.md"),
        ("getUserById", "camel.md"),
        ("getuserbyid", "camel.md"),
        ("user by id", "camel.md"),
        ("retry count", "snake.md"),
        ("数据库", "chinese.md"),
        ("缓存", "chinese.md"),
        ("库", "chinese.md"),
        ("ﾃﾞﾌﾟﾛｲ", "japanese.md"),
        ("데이터베이스", "korean.md"),
        ("डेटाबेस", "hindi.md"),
        ("CAFE", "french.md"),
        ("café", "french.md"),
        ("soren", "french.md"),
        ("strasse five", "french.md"),
        ("when do our backups run?", "backups.md"),
        ("title:(backup* AND [", "backups.md"),
    ],
)
def test_the_page_with_it_ranks_first_and_shows_it(mixed, query, path):
    hit = mixed.search(query).hits[0]
    assert hit.path == path
    assert hit.highlights


@given(st.text() | st.text('"-“” *:\\a缓\ud800\0'))
def test_no_query_is_an_error(mixed, query):
    for hit in mixed.search(query).hits:
        assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)


@pytest.mark.parametrize("query", ["", "  ", "?!…", '""', "-", "-backups"])
def test_a_query_with_no_words_says_so(mixed, query):
    result = mixed.search(query)
    assert (result.hits, result.notices) == ([], ["The query has no words to search for."])


def test_a_query_at_the_limit_keeps_its_telling_terms_and_a_longer_one_is_refused(mixed):
    noise = " ".join(f"w{n}x" for n in range(20_000))
    query = f"{noise[:30_000]} nightly {noise[30_000:]}"[:QUERY_BYTES]
    result = mixed.search(query)
    assert [hit.path for hit in result.hits] == ["backups.md"]
    assert len(result.searched.terms) == 32
    with pytest.raises(GitmemError, match="64 KiB") as refusal:
        mixed.search(query + "é")
    assert refusal.value.code == Code.TOO_LARGE


def test_finding_nothing_names_what_was_searched(mixed):
    searched = mixed.search("what about the zeppelins?").searched
    assert str(searched) == "searched 20 pages in shared for zeppelins"


def test_a_query_of_stop_words_alone_still_finds(base):
    assert base.commit({"a.md": "To be or not to be.", "b.md": "Yes."}).found("to be") == ["a.md"]


def test_one_title_is_not_crowded_out_by_thousands_of_stubs(base):
    assert base.commit(stubs_and_kiln()).found(KILN_QUESTION)[0] == "patterns/kiln.md"


def test_each_page_is_first_for_its_own_title_beside_a_mount(base, tmp_path):
    wiki = {f"{n}.md": page("Glossary glossary cache " * 9, title="Glossary") for n in range(50)}
    mount = Indexed(tmp_path / "wiki").commit(wiki | {"terms.md": "# Cache\n\ncache cache"})
    base.commit({"terms.md": page("Our words.", title="Glossary"), "c.md": "# The Cache\n"})
    corpus = base.corpus(mount.repo("@kb-wiki"))
    assert search(corpus, "glossary").hits[0].path == "terms.md"
    assert search(corpus, "The Cache").hits[0].path == "c.md"
    hits = search(corpus, "terms").hits
    assert [(hit.source, hit.trust) for hit in hits] == [
        ("shared", "human"),
        ("kb-wiki", "external"),
    ]


def test_phrases_and_exclusions(base):
    split = "word " * 94 + "Drain the\nqueue first."
    base.commit({"a.md": split, "b.md": "The queue will drain.", "c.md": "Drained the queues."})
    assert base.found('"drain the queue"') == base.found("“DRAIN, the queue”") == ["a.md"]
    assert base.found('"queue the drain"') == []
    assert sorted(base.found('queue -"drain the queue"')) == ["b.md", "c.md"]
    assert sorted(base.found("queue -words")) == ["b.md", "c.md"]
    assert len(base.found("queue --word")) == 3
    loose = base.search('first "queue the drain"')
    assert loose.hits[0].path == "a.md"
    assert "singly" in loose.notices[0]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("call getUserById now", "getUserById now"),
        ("see ADR-0042 for C++ rules", "adr 0042 for c"),
        ("我们使用数据库缓存", "数据库缓存"),
        ("un café noir", "cafe noir"),
    ],
)
def test_a_phrase_is_found_in_any_script(base, text, phrase):
    assert base.commit({"a.md": text, "b.md": "缓存数据库"}).found(f'"{phrase}"') == ["a.md"]


def test_a_misspelt_word_is_corrected_and_said_to_be(base):
    base.commit({"a.md": "The deployment uses Kubernetes.", "b.md": "ticket abc124"})
    result = base.search("deploymnet kubrenetes")
    assert [hit.path for hit in result.hits] == ["a.md"]
    assert result.searched.corrections == {"deploymnet": "deployment", "kubrenetes": "kubernetes"}
    assert "'deployment'" in result.notices[0]
    assert base.found("abc123") == []


def test_an_unreadable_or_deleted_page_sways_nothing(base, tmp_path):
    shared = {"a.md": "deploy the kiln [[plan]]", "b.md": "kiln", "c.md": "deploy"}
    hidden = page("deployments kiln zeppelin [[b]] " * 9, supersedes="a.md", title="kiln")
    base.commit(shared | {"secret/plan.md": hidden, "gone.md": hidden}).index.catch_up(base.head)
    base.commit({"gone.md": None})
    alone = Indexed(tmp_path / "alone").commit(shared)
    for query in ("deploy kiln", "zeppelin", "zepelin", "deploymants", "secret/plan.md"):
        assert base.search(query) == alone.search(query)
    assert base.corpus().cards() == alone.corpus().cards()
    assert base.corpus().similar_paths("secret/plan.md") == []
    assert base.corpus().backlinks("b.md") == []


def test_proposals_and_signals_are_listed_and_never_found(base):
    base.commit({"proposals/p.md": page("kiln", supersedes="a.md"), "a.md": "kiln"})
    assert base.found("kiln", status="any") == base.found("kiln") == ["a.md"]
    assert base.corpus().count == 2


@pytest.mark.parametrize(
    "text",
    [
        page(aliases=["zebra"]),
        page(tags=["zebra"]),
        page(keywords=["zebra"]),
        page(summary="A zebra"),
        page(description="A zebra"),
        page(ask_examples=["Where is the zebra?"]),
        page(author="[[Zebra]]"),
        "---\ntitle: {{date}} zebra: x\nbad: [\n---\n",
        "## Zebra\n",
    ],
)
def test_every_field_is_searched(base, text):
    assert base.commit({"a.md": text, "b.md": "other"}).found("zebras") == ["a.md"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("cp1252"),
    ],
)
def test_a_page_gives_the_same_hit_however_it_was_saved(base, saved):
    text = page("line\n" * 200 + "\n## Café\n\nThe naïve fix.\n", title="Menu")
    clean = base.commit({"a.md": text}).search("naive").hits[0]
    other = base.commit({"a.md": saved(text)}).search("naive").hits[0]
    assert (other.snippet, other.score, other.title) == (clean.snippet, clean.score, "Menu")


def test_the_snippet_comes_from_the_best_passage(base):
    filler = "Nothing of note stands in this sentence. " * 30
    text = f"# Ops\n\nA queue. {filler}\n\n## Deploys\n\nDrain the queue first.\n\n{filler}"
    [hit] = base.commit({"a.md": text}).search("draining queues").hits
    assert hit.heading == "Deploys"
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["Drain", "queue"]
    assert len(hit.snippet) <= 282


@pytest.mark.parametrize(
    "when", ["on 4 March 2026", "March 4th, 2026", "2026-03-04", "in march", "Mar 2026"]
)
def test_a_date_in_the_query_prefers_pages_of_that_date(base, when):
    days = {"a.md": "2026-01-04", "b.md": "2026-03-04", "c.md": "2026-06-09"}
    base.commit({path: page("standup notes", date=day) for path, day in days.items()})
    assert base.found(f"standup {when}")[0] == "b.md"
    assert base.found("what happened yesterday?") == ["c.md"]
    assert base.found("standup on 31 February 2026 or 0000-99")[0] == "c.md"


def test_a_matching_page_linked_with_the_top_hit_rises(base):
    files = {"top.md": "# Tempo\n\nTempo, by [[z]].", "a.md": "tempo x", "z.md": "tempo y"}
    base.commit(files | {"y.md": "tempo, as in [this](top.md)", "unrelated.md": "[[top]]"})
    found = base.found("tempo history")
    assert (found[0], set(found[1:3]), found[3:]) == ("top.md", {"y.md", "z.md"}, ["a.md"])


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        ({"trust": "external"}, {"trust": "agent"}),
        ({"trust": "agent"}, {"trust": "system"}),
        ({"trust": "system"}, {}),
        ({}, {"project": "atlas"}),
        ({"updated": "2025-01-01"}, {"updated": "2026-06-01"}),
        ({"importance": 0.2}, {"importance": 0.9}),
        ({"confidence": 0.2}, {"confidence": 0.9}),
    ],
)
def test_boosts_reorder_ties_and_no_more(base, worse, better):
    base.commit({"a.md": page("kiln queue", **worse), "b.md": page("kiln queue", **better)})
    assert base.found("kiln") == ["b.md", "a.md"]
    assert base.commit({"a.md": page("kiln kiln", **worse)}).found("kiln") == ["a.md", "b.md"]


def test_a_path_in_the_query_is_preferred(base):
    base.commit({"ops/a.md": "restart, as ops/b.md says", "ops/b.md": "restart"})
    assert base.found("ops/b.md")[0] == "ops/b.md"
    assert "path" in base.search("restart in ops/b.md", folder="ops/b.md").hits[0].explain.boosts


def test_explain_adds_up_and_the_limit_changes_no_score(mixed):
    hits = mixed.search("app src ADR 0042 python c", limit=100).hits
    assert mixed.search("app src ADR 0042 python c", limit=2).hits == hits[:2]
    for hit in hits:
        signals, boosts = hit.explain.signals.values(), hit.explain.boosts.values()
        assert hit.score == pytest.approx(sum(signals) * (1 + sum(boosts)), abs=1e-4)


def test_filters(base):
    first = page("kiln", tags=["Ops/deploy", "db"], zip="01234", date="2026/03/04", a={"b": "c"})
    base.commit({"x/a.md": first, "xy/b.md": page("kiln", tags="ops", status="draft")})
    assert len(base.found("kiln", tags=["#ops"])) == 2
    for only_first in (
        {"tags": ["ops", "DB"]},
        {"folder": "x"},
        {"where": [("zip", "01234")]},
        {"where": [("Date", "4 March 2026"), ("a.b", "C")]},
    ):
        assert base.found("kiln", **only_first) == ["x/a.md"]
    assert base.found("kiln", where=[("status", "draft")]) == ["xy/b.md"]
    assert base.found("kiln", where=[("zip", "1234")]) == []
    assert "shared" in base.search("kiln", sources=["public"]).notices[0]
    with pytest.raises(GitmemError, match="no status 'draft'"):
        Filters(status="draft")


def test_an_unfinished_last_word_is_completed_on_request(base):
    corpus = base.commit(
        {"a.md": "deployment", "b.md": "deplete", "secret/c.md": "deploz"}
    ).corpus()
    result = search(corpus, "depl", prefix=True)
    assert (len(result.hits), result.notices) == (2, [])
    assert "deploz" not in result.searched.terms
    assert search(corpus, "depl").hits == search(corpus, "depl ", prefix=True).hits == []
