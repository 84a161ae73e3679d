"""Which pages bear on a prompt, in a small base and among many other pages."""

import numpy as np
import pytest

from gitmem.recall.prompt_parts import read_prompt
from gitmem.recall.selection import Request, select
from gitmem.recall.semantic_score import SemanticScore
from tests.index.indexed import Indexed, page, stubs_and_kiln


def note(text):
    return page(text, title=text[:70])


PAGES = {
    "remembered/redis.md": note("We dropped Redis for sessions; they live in Postgres."),
    "remembered/pnpm.md": note("Use pnpm in this repo, never npm or yarn."),
    "remembered/lock.md": note("Orders hung because reserve_stock() locks rows out of order."),
    "remembered/ssl.md": page(
        "'unable to get local issuer certificate' is cured by setting the corporate bundle.",
        title="Office proxy",
    ),
    "remembered/reset.md": page("ECONNRESET means that the sidecar restarted.", title="Sidecar"),
    "people/ada.md": page("Runs billing.", title="Ada Lovelace", aliases=["ada"]),
    "people/yuki-a.md": page("Designer.", title="Yuki Arden", aliases=["yuki"]),
    "people/yuki-b.md": page("Lawyer.", title="Yuki Brandt", aliases=["yuki"]),
    "companies/orrery.md": page("Founded by Ada Lovelace.", title="Orrery"),
    "decisions/money.md": page("Amounts are integers.", title="Money in cents", id="ADR-0042"),
    "howto/testing.md": page("Call `make check`.", title="Testing"),
    "howto/abs.md": page("The anti-lock brakes.", title="ABS"),
}
LOG = "\n".join(
    f"2026-03-04T10:{n % 60:02}:01Z INFO [pool-{n % 4}] redis session request done in {n} ms"
    for n in range(3000)
)
CODE = "\n".join(f"def step_{n}(order, repo):\n    return repo.rows[{n}]" for n in range(40))


@pytest.fixture(scope="module", params=[0, 1000], ids=["small", "crowded"])
def corpus(request, tmp_path_factory):
    base = Indexed(tmp_path_factory.mktemp("base"))
    return base.commit(stubs_and_kiln(request.param) | PAGES).corpus()


def given(corpus, prompt, similarity=None):
    return select(corpus, Request(prompt), similarity).paths


@pytest.mark.parametrize(
    ("prompt", "path"),
    [
        ("Catch me up on Ada Lovelace before the quarterly offsite", "people/ada.md"),
        ("what did ada want from the quarterly offsite?", "people/ada.md"),
        ("Did Lovelace ever answer about the quarterly offsite?", "people/ada.md"),
        ("does the wishlist exporter comply with ADR-0042 or not", "decisions/money.md"),
        ("proofread decisions/money.md for grammar and spelling", "decisions/money.md"),
        ("give reserve_stock a warehouse argument and a sensible docstring", "remembered/lock.md"),
        ("how do I test this?", "howto/testing.md"),
        ("where are sessions stored?", "remembered/redis.md"),
        ("should I install it with yarn?", "remembered/pnpm.md"),
        ("Tidy the wishlist carousel. Shrink its arrows. Is Redis in use?", "remembered/redis.md"),
    ],
)
def test_a_page_that_is_named_or_covers_the_prompt_is_given_alone(corpus, prompt, path):
    assert given(corpus, prompt) == [path]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "thanks",
        "continue",
        "ok, go ahead!",
        "danke, weiter bitte",
        "ありがとう",
        "👍 \ud800 \0",
        "sort the rows by name",
        "write a test for the parser",
        "is reddis any good?",
        "rename abs_path to full_path",
        "Did Ada Byron write to us?",
        "Did Ada Lovelaced write to us?",
        "Ask Yuki about the offsite agenda",
        pytest.param(f"why is this slow?\n{LOG}", id="log"),
        pytest.param(f"review this\n```\n{CODE}\n```", id="code"),
        pytest.param("x" * 200_000, id="one word"),
    ],
)
def test_silence_is_the_usual_answer(corpus, prompt):
    assert given(corpus, prompt) == []


@pytest.mark.parametrize("paste", [LOG, CODE, '{"id": 7, "ok": true}, ' * 500], ids=len)
@pytest.mark.parametrize("form", ["{q}\n{p}", "{p}\n\n{q}", "{q}\n```\n{p}\n```", "{p} {q}"])
def test_a_question_beside_a_paste_is_heard(corpus, paste, form):
    prompt = form.format(q="should I install it with yarn?", p=paste)
    assert given(corpus, prompt) == ["remembered/pnpm.md"]


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("ssl.SSLError: unable to get local issuer certificate (_ssl.c:1006)", "remembered/ssl.md"),
        ("Error: read ECONNRESET", "remembered/reset.md"),
        ('  File "/srv/shop/stock.py", line 88, in reserve_stock', "remembered/lock.md"),
    ],
)
def test_a_page_that_quotes_a_pasted_line_is_given(corpus, line, path):
    assert given(corpus, f"what now?\n{LOG}\n{line}\n{LOG[:900]}") == [path]


def test_an_error_in_the_middle_of_a_long_log_is_found(corpus):
    assert given(corpus, f"{LOG}\nError: read ECONNRESET\n{LOG}") == ["remembered/reset.md"]


def test_what_is_read_of_a_prompt_is_bounded():
    lines = (f"ERROR {'ab' * (n % 90)} {chr(0x4E00 + n)} failed" for n in range(20_000))
    prompt = read_prompt("Look at this. " * 5000 + "\n" + "\n".join(lines))
    assert len(prompt.typed) + len("".join(prompt.errors + prompt.pasted)) < 13_000
    assert len(prompt.asks) <= 7


def test_a_named_page_brings_a_line_on_linked_pages_that_match(base):
    pages = {
        "orrery.md": page("Run by [[ada]], in [[york]].", title="Orrery"),
        "ada.md": page("Ada founded Orrery.", title="Ada"),
        "york.md": page("A city.", title="York"),
    }
    assert given(base.commit(pages).corpus(), "who leads Orrery?") == ["orrery.md", "ada.md"]


LANGUAGES = {
    "de": (
        ["Die Sitzungen liegen jetzt in der Datenbank.", "Die Rechnungen werden nachts gedruckt."],
        "Wo liegen die Sitzungen?",
        "Kannst du die Schleife jetzt kürzer machen?",
    ),
    "ru": (
        ["Сессии теперь хранятся в базе данных.", "Счета печатаются каждую ночь."],
        "Где хранится сессия?",
        "Сделай теперь этот цикл короче",
    ),
    "zh": (
        ["我们的会话现在保存在数据库里。", "我们的发票每天晚上打印。"],
        "会话保存在哪里？",
        "请把我们的循环改短一点",
    ),
    "ja": (
        ["セッションはデータベースに保存しています。", "請求書は毎晩印刷しています。"],
        "セッションはどこに保存していますか？",
        "このループを短くしてください",
    ),
}


@pytest.mark.parametrize(("texts", "question", "other"), LANGUAGES.values(), ids=LANGUAGES)
def test_other_languages(base, texts, question, other):
    corpus = base.commit({f"{n}.md": note(text) for n, text in enumerate(texts)}).corpus()
    assert (given(corpus, question), given(corpus, other)) == (["0.md"], [])


def cosines(near, far):
    """Stands for a model that finds the note on pnpm this near to any prompt."""

    def similarity(corpus, text, allowed):
        rows = np.full(len(allowed), far)
        rows[corpus.row("remembered/pnpm.md")] = near
        return SemanticScore(rows, allowed, lambda row: rows[row : row + 1])

    return similarity


def test_meaning_speaks_for_a_page_and_against_it(corpus):
    reworded, alike = "which package manager?", "knit it with yarn"
    assert (given(corpus, reworded), given(corpus, alike)) == ([], ["remembered/pnpm.md"])
    assert given(corpus, reworded, cosines(0.65, 0.1)) == ["remembered/pnpm.md"]
    assert given(corpus, alike, cosines(0.0, 0.1)) == []


def test_a_model_that_finds_everything_near_gives_nothing(corpus):
    assert given(corpus, "which package manager?", cosines(0.82, 0.8)) == []
