"""With the real model, which is fetched once into Hugging Face's cache."""

import shutil

import pytest

from gitmem.config.recall import SemanticSettings
from gitmem.errors import GitmemError
from gitmem.features.search import embed_pending
from gitmem.recall import semantic as semantic_module
from gitmem.recall.encoder import Encoder, encoder_for
from gitmem.recall.search import search
from gitmem.recall.semantic import Semantic
from tests.bases import hits
from tests.index.indexed import KILN_QUESTION, stubs_and_kiln
from tests.programs import LONG

MODEL = SemanticSettings().model
PAGES = {
    "car.md": "# Garage\n\nThe automobile needs new tyres before winter.\n",
    "soup.md": "# Lunch\n\nSimmer the lentils with cumin.\n",
    "tax.md": "# Accounts\n\nFile the quarterly return by Friday.\n",
}


@pytest.fixture(autouse=True)
def model():
    try:
        return encoder_for(MODEL)
    except GitmemError as error:
        pytest.skip(error.message)


@pytest.fixture
def encoded(monkeypatch):
    """Every text that the model is given."""
    texts, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, t: texts.append(t) or encode(self, t))
    return texts


def test_a_page_is_found_by_meaning_once_it_is_enabled_and_no_write_embeds(kb, encoded):
    kb.config("semantic.enabled", "true")
    for path, text in PAGES.items():
        kb.memoize(path, text)
    assert encoded == hits(kb, "vehicle wheels", mode="keyword") == []
    embed_pending(kb._session, lambda: False)
    assert (len(encoded), kb.reindex().embedded) == (3, 0)
    result = kb.search("vehicle wheels")
    assert ([hit.path for hit in result.hits], result.searched.mode) == (["car.md"], "hybrid")
    assert "automobile" in result.hits[0].snippet
    assert kb.context("cooking a meal").paths == ["soup.md"]
    assert hits(kb, "vehicle wheels -winter") == hits(kb, "?!") == []


def test_embedding_resumes_and_never_repeats_a_passage(base, tmp_path, encoded):
    long = "".join(f"## Part {n}\n\n" + f"Sentence {n} goes on. " * 18 + "\n\n" for n in range(4))
    base.commit(PAGES | {"long.md": "# Long\n\n" + long})
    steps = []
    first = Semantic(tmp_path, MODEL)
    assert (
        first.complete(base.corpus(), lambda *step: steps.append(step), lambda: len(steps) == 2)
        == 2
    )
    assert steps == [("Embedding", 1, 4), ("Embedding", 2, 4)]
    base.reopen()
    assert Semantic(tmp_path, MODEL).complete(base.corpus()) == 2
    base.commit(
        {"long.md": "# Long\n\n" + long + "More.", "car.md": None, "moved.md": PAGES["car.md"]}
    )
    assert Semantic(tmp_path, MODEL).complete(base.corpus()) == 1
    assert len(encoded) == len(set(encoded)) == 3 + 4 + 1


def test_pages_that_await_embedding_are_still_found_and_counted(base, tmp_path, monkeypatch):
    monkeypatch.setattr(semantic_module, "_PASSAGES_IN_A_SEARCH", 1)
    result = search(base.commit(PAGES).corpus(), "quarterly", similarity=Semantic(tmp_path, MODEL))
    assert [hit.path for hit in result.hits] == ["tax.md"]
    assert result.notices[0].startswith("2 of the pages await embedding")


def test_a_damaged_cache_is_made_again_with_the_same_results(base, tmp_path):
    vectors = tmp_path / "vectors"
    before = search(base.commit(PAGES).corpus(), "car", similarity=Semantic(vectors, MODEL))
    [file] = vectors.iterdir()
    file.write_bytes(b"junk" * 1000)
    base.reopen()
    assert search(base.corpus(), "car", similarity=Semantic(vectors, MODEL)) == before


def test_a_model_may_be_a_folder_and_gives_its_own_dimension(model, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    shutil.copy(try_to_load_from_cache(MODEL, "tokenizer.json"), tmp_path / "tokenizer.json")
    shutil.copy(try_to_load_from_cache(MODEL, "onnx/model_quantized.onnx"), tmp_path / "model.onnx")
    local = encoder_for(str(tmp_path))
    assert (local.identity, local.dimension) == (model.identity, 384)


def test_one_title_is_not_crowded_out_by_stubs(base, tmp_path):
    corpus = base.commit(stubs_and_kiln(3000 if LONG else 300)).corpus()
    semantic = Semantic(tmp_path, MODEL)
    semantic.complete(corpus)
    assert search(corpus, KILN_QUESTION, similarity=semantic).hits[0].path == "patterns/kiln.md"


@pytest.mark.parametrize("shape", ["{log}\nAre the vehicle's wheels fine?", "{line} Wheels fine?"])
def test_a_question_after_a_pasted_log_is_embedded(base, tmp_path, shape):
    lines = [f"{n} worker {chr(97 + n % 26) * n} closed its socket." for n in range(80)]
    query = shape.format(log="\n".join(lines), line=" ".join(lines)).replace("Wheels", "Car wheels")
    similarity = Semantic(tmp_path / "vectors", MODEL)
    hits = search(base.commit(PAGES).corpus(), query, similarity=similarity).hits
    assert hits[0].path == "car.md"
