import json
import shutil

import pytest
from huggingface_hub import hf_hub_download

from gitmem import Code
from gitmem.config.recall import SemanticSettings
from gitmem.recall.encoder import encoder_for
from tests.bases import refused

GENERAL = "config_sentence_transformers.json"
POOLING = "1_Pooling/config.json"


@pytest.fixture
def model_with(tmp_path):
    """The default model's real weights, in a folder with these files beside them."""
    name = SemanticSettings().model
    encoder_for(name)

    def make(files):
        (tmp_path / "1_Pooling").mkdir()
        for file in ("tokenizer.json", "onnx/model_quantized.onnx"):
            shutil.copy(hf_hub_download(name, file, local_files_only=True), tmp_path)
        for file, content in files.items():
            (tmp_path / file).write_text(json.dumps(content))
        return str(tmp_path)

    return make


def test_queries_and_passages_get_the_models_own_prefixes(model_with):
    plain = encoder_for(SemanticSettings().model)
    prompts = {"query": "query: ", "passage": "passage: "}
    own = encoder_for(model_with({GENERAL: {"prompts": prompts}}))
    assert list(own.encode_query("zebra")) == list(plain.encode("query: zebra"))
    assert list(own.encode("zebra")) == list(plain.encode("passage: zebra"))
    assert own.identity != plain.identity


@pytest.mark.parametrize(
    ("stated", "is_mean"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, False),
        ({"pooling_mode": "lasttoken"}, False),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, True),
    ],
)
def test_tokens_are_pooled_as_the_model_says(model_with, stated, is_mean):
    mean = list(encoder_for(SemanticSettings().model).encode("A zebra eats grass."))
    own = encoder_for(model_with({POOLING: stated}))
    assert (list(own.encode("A zebra eats grass.")) == mean) == is_mean


def test_a_pooling_that_we_lack_is_refused(model_with):
    folder = model_with({POOLING: {"pooling_mode_weightedmean_tokens": True}})
    assert "weightedmean" in refused(Code.MODEL_FAILED, encoder_for, folder).message
