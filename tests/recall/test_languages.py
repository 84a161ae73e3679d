import sys

import pytest
import Stemmer

from gitmem.index.index import Index
from gitmem.index.languages import languages_of, stop_words
from gitmem.index.reader import Reader
from gitmem.model.languages import STEMMERS
from tests.index.indexed import Indexed, page

# A page, and a query in another inflection. Model-written.
INFLECTED = {
    "ar": ("قرأ الطلاب الكتب الجديدة في المكتبة", "كتب"),
    "ca": ("Els gossos dormen sota les finestres del poble.", "finestra"),
    "cs": ("Děti si hrají před novými školami.", "škola"),
    "da": ("Børnene leger med hundene ude i haven hver dag.", "hunden"),
    "de": ("Die Häuser sind alt.", "Haus"),
    "el": ("Οι άνθρωποι περπατούν στους δρόμους", "δρόμος"),
    "eo": ("La infanoj legas la librojn en la lernejo.", "libro"),
    "es": ("Las canciones son muy bonitas.", "canción"),
    "et": ("Lapsed loevad raamatuid ja räägivad õpetajatega.", "õpetaja"),
    "eu": ("Haurrak mendietan ibiltzen dira asteburuetan.", "mendiak"),
    "fa": ("این کتاب‌ها را از دانشگاه گرفتم", "کتاب"),
    "fi": ("Asumme suurissa taloissa järven rannalla.", "talo"),
    "fr": ("Les chevaux sont dans le pré.", "cheval"),
    "ga": ("Tá na páistí ag súgradh leis an gcapall inniu.", "capall"),
    "hi": ("लड़कियों ने किताबें पढ़ीं", "किताब"),
    "hu": ("A gyerekek a kertekben játszanak.", "kert"),
    "hy": ("Երեխաները խաղում են քաղաքներում", "քաղաք"),
    "id": ("Mereka sedang membaca bukunya di perpustakaan.", "baca"),
    "it": ("I gatti dormono sulle sedie della cucina.", "gatto"),
    "lt": ("Vaikai žaidžia dideliuose miestuose.", "miestas"),
    "ne": ("विद्यार्थीहरूले विद्यालयमा किताबहरू पढेका छन्", "विद्यार्थी"),
    "nl": ("De kinderen lezen de boeken in het park.", "boek"),
    "no": ("Barna leker med båtene ved vannet etter skolen.", "båt"),
    "pl": ("Dzieci bawią się z kotami w ogrodzie.", "kotem"),
    "pt": ("As meninas compraram os livros na loja.", "menino"),
    "ro": ("Copiii se joacă în grădinile orașului.", "grădina"),
    "ru": ("Работа с клиентами", "клиент"),
    "sr": ("Deca se igraju u velikim gradovima.", "grad"),
    "sv": ("Flickorna läser böcker i skolan.", "flicka"),
    "ta": ("மாணவர்கள் புத்தகங்களை படித்தார்கள்", "மாணவர்"),
    "tr": ("IŞIKLARI kapatıp kitaplarımızı masaya koyduk.", "kitap"),
    "yi": ("די קינדער לייענען די צײַטונגען אין דער שול", "צײַטונג"),
}
OTHERS = {
    "en.md": "The old server has a disk that will die soon, so remember the December backups.",
    "stop.md": "Das ist der, die oder das, und es ist nicht von dem, mit dem wir sind. " * 3,
    "compound.md": "Die Krankenversicherung zahlt die Behandlung in der Klinik.",
    "tech.md": "Wir haben die neuen deployments gestern auf den Server gespielt.",
}


@pytest.fixture(scope="module")
def babel(tmp_path_factory):
    pages = {f"{code}.md": text for code, (text, _) in INFLECTED.items()}
    return Indexed(tmp_path_factory.mktemp("babel")).commit(pages | OTHERS)


def test_without_the_detector_stop_words_and_scripts_tell_most_languages(monkeypatch):
    monkeypatch.setattr("gitmem.index.languages.HAS_DETECTOR", False)
    monkeypatch.setitem(sys.modules, "pycld2", None)
    told = {code for code, (text, _) in INFLECTED.items() if code in languages_of(text)}
    assert INFLECTED.keys() - told <= {"da", "fi", "hu", "lt", "sv", "tr"}
    assert languages_of(OTHERS["en.md"]) == ("en",)


def test_every_snowball_language_has_a_stemmer_and_stop_words():
    assert set(Stemmer.algorithms()) - set(STEMMERS.values()) == {"porter", "dutch_porter"}
    assert all(len(stop_words(code)) > 30 for code in STEMMERS)


@pytest.mark.parametrize("code", INFLECTED)
def test_another_inflection_is_found_in_a_base_of_many_languages(babel, code):
    result = babel.search(INFLECTED[code][1])
    assert (result.hits[0].path, result.searched.corrections) == (f"{code}.md", {})
    assert result.hits[0].highlights


def test_stop_words_are_those_of_the_querys_language(babel):
    result = babel.search("Wo ist das Haus, und wer hat die?")
    assert (result.searched.terms, [hit.path for hit in result.hits]) == (["haus"], ["de.md"])
    assert babel.found("which disk will die?") == ["en.md"]


def test_english_words_in_another_language_keep_their_inflections(babel):
    assert babel.found("deployment") == ["tech.md"]


@pytest.mark.parametrize("query", ["Versicherung", "Versicherungen", "Kranke"])
def test_the_parts_of_a_compound_are_found(babel, query):
    [hit] = babel.search(query).hits
    [[start, end]] = hit.highlights
    assert hit.snippet[start:end] == "Krankenversicherung"


def test_a_compound_finds_its_parts_and_the_word_itself_goes_first(base):
    base.commit({"a.md": "Das Krankenhaus ist neu.", "b.md": "Das Haus ist neu."})
    assert base.found("Haus") == ["b.md", "a.md"]
    assert base.found("neu -Häuser") == ["a.md"]
    base.commit({"c.md": "Die Versicherung ist für die Reise."})
    assert base.found("Reiseversicherung") == ["c.md"]


@pytest.mark.parametrize("word", ["Haus", "Dezember", "Projekt", "Hund", "sérver", "der Servre"])
def test_no_word_is_respelled_into_another_language(base, word):
    base.commit({"a.md": OTHERS["en.md"] + " The project hauls a hound."})
    assert base.commit({"b.md": "Die Katze ist nicht da."}).search(word).searched.corrections == {}


def test_a_word_is_respelled_within_its_language(babel):
    assert babel.search("Klniik").searched.corrections == {"klniik": "klinik"}
    assert babel.search("remeber").searched.corrections == {"remeber": "remember"}


def test_frontmatter_and_the_setting_override_detection(base):
    base.commit({"a.md": page("Ideen", lang="de-AT"), "b.md": page("Die Häuser", lang="en")})
    base.commit({"c.md": "Ideen", "d.md": page("Die Häuser sind alt.", lang="python")})
    assert (base.found("Idee")[0], base.found("Haus")) == ("a.md", ["d.md"])
    base.commit({"c.md": "the Bücher of the library"})
    assert base.found("Buch") == []
    base.index = Index(base.folder, base.repository, Reader(base.repository.blob, "de"))
    assert (base.found("Buch"), base.found("Haus")) == (["c.md"], ["d.md"])


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("우리 집은 서울에 있다", "집"),
        ("우리 집은 서울에 있다", "집에서"),
        ("猫は庭にいる", "猫が好き"),
        ("我的猫很可爱", "他的猫呢"),
        ("ジョン・スミス", "スミス"),
        ("הלכנו אל בית־הספר", "ספר"),
        ("השרתים נמצאים ובמחסן", "מחסן"),
        ("مرحبـــا بكم", "مرحبا"),
        ("نامه‌های رسمی", "نامه"),
        ("کیف پول", "كيف"),
        ("عام ٢٠٢٤", "2024"),
        ("Ինչո՞ւ համակարգի՞չ", "համակարգիչ"),
        ("Ver\xadsiche\xadrung", "Versicherung"),
        ("Ankara'daki toplantı", "ankara"),
        ("Его́ доро́га", "дорога"),
        ("la col·lecció", "colleccio"),
        ("\u3164hidden\u3164", "hidden"),
    ],
)
def test_hyphens_fillers_and_particles_hide_no_word(base, text, query):
    result = base.commit({"a.md": text, "b.md": "other"}).search(query)
    assert ([hit.path for hit in result.hits], result.notices) == (["a.md"], [])


def test_deleted_and_unreadable_pages_sway_no_language(base, tmp_path):
    kept = {"a.md": OTHERS["en.md"], "b.md": OTHERS["compound.md"]}
    gone = {"gone.md": "Die Hausratversicherung ist teuer.", "secret/fr.md": INFLECTED["fr"][0]}
    base.commit(kept | gone).index.catch_up(base.head)
    base.commit({"gone.md": None})
    fresh = Indexed(tmp_path / "fresh").commit(kept)
    for query in ("Versicherung", "le server dans", "chevaxu", "die Klinik"):
        assert base.search(query) == fresh.search(query)


@pytest.mark.parametrize("text", ["", "\0\x7f\x85", "\ufffe\U0010ffff \ud800", "1 2 3"])
def test_text_without_letters_counts_as_english(text):
    assert languages_of(text) == ("en",)
