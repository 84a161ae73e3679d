"""Text to vectors with a local ONNX model. Its libraries are imported only when one is loaded."""

from __future__ import annotations

import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from gitmem.config.recall import SemanticSettings
from gitmem.errors import Code, GitmemError
from gitmem.index.segment import Array
from gitmem.model.text import one_line
from gitmem.recall.model_config import ModelConfig, read_config

_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLED = "sentence_embedding"
"""The output of a model that does its own pooling."""
_MOST_TOKENS = 256
_RETRY_SECONDS = 300
_loading = threading.Lock()
_loaded: dict[str, Encoder | tuple[float, GitmemError]] = {}


class Encoder:
    """Safe to share between threads."""

    def __init__(self, weights: Path, tokenizer: Path, config: ModelConfig) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Waiting threads would otherwise spin, and take the cores from writers.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        digest = hashlib.sha256(weights.read_bytes() + tokenizer.read_bytes())
        if config != ModelConfig():
            digest.update(repr(config).encode())
        self.identity = digest.hexdigest()[:16]
        self._config = config
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        outputs = [node.name for node in self._session.get_outputs()]
        self._output = _POOLED if _POOLED in outputs else outputs[0]
        splitter = tokenizers.Tokenizer.from_file(tokenizer)
        splitter.padding, splitter.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
        self._tokenizer = splitter.compile()
        self.dimension = len(self.encode("dimension"))

    def encode(self, passage: str) -> Array:
        return self._direction(self._config.passage_prefix + passage)

    def encode_query(self, query: str) -> Array:
        return self._direction(self._config.query_prefix + query)

    def _direction(self, text: str) -> Array:
        """The text's direction, as bytes from -127 to 127.

        One text at a time: a quantised model scales each batch as a whole, so a vector would
        otherwise depend on its neighbours.
        """
        ids = np.array([self._tokenizer.encode(text[: _MOST_TOKENS * 16]).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: given.get(name, np.zeros_like(ids)) for name in self._inputs}
        output = self._session.run([self._output], feed)[0][0]
        vector = self._config.pool(output) if output.ndim == 2 else output
        scaled: Array = np.rint(vector * (127 / (np.abs(vector).max() or 1)))
        return scaled.astype(np.int8)


def encoder_for(model: str) -> Encoder:
    """The model in a folder, or by its name on Hugging Face. Loaded once in a process."""
    with _loading:
        known = _loaded.get(model)
        if known is None or (isinstance(known, tuple) and time.monotonic() > known[0]):
            try:
                known = _load(model)
            except GitmemError as error:
                # Remembered, or every search would wait for the network again.
                known = (time.monotonic() + _RETRY_SECONDS, error)
            _loaded[model] = known
    if isinstance(known, tuple):
        raise known[1].with_traceback(None)
    return known


def _load(model: str) -> Encoder:
    if not all(map(find_spec, _LIBRARIES)):
        raise GitmemError(
            Code.MISSING_DEPENDENCY,
            "the `semantic` extra is not installed",
            "install gitmem again with it, as in `pip install '.[semantic]'`",
        )
    try:
        folder = Path(os.path.expanduser(model))
        if folder.is_dir() or model.startswith(("/", ".", "~")):
            return _from_folder(folder)
        return _from_hub(model)
    # These libraries raise types of their own, and bare `Exception`.
    except Exception as error:
        raise GitmemError(
            Code.MODEL_FAILED,
            f"the embedding model {model} could not be loaded ({one_line(str(error))[:160]})",
            "check the network, or set `semantic.model` to a folder with model.onnx and "
            + _TOKENIZER,
        ) from error


def _files(find: Callable[[str], Path | None]) -> tuple[Path, Path]:
    tokenizer = find(_TOKENIZER)
    weights = tokenizer and next(filter(None, map(find, _WEIGHTS)), None)
    if not tokenizer or not weights:
        raise FileNotFoundError(f"it has no {'model.onnx' if tokenizer else _TOKENIZER}")
    return weights, tokenizer


def _from_folder(folder: Path) -> Encoder:
    def find(name: str) -> Path | None:
        return folder / name if (folder / name).is_file() else None

    return Encoder(*_files(find), read_config(find))


def _from_hub(model: str) -> Encoder:
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    def cached(name: str) -> Path | None:
        found = hub.try_to_load_from_cache(model, name)
        return Path(found) if isinstance(found, str) else None

    def downloaded(name: str) -> Path | None:
        try:
            return Path(hub.hf_hub_download(model, name))
        except LocalEntryNotFoundError:
            raise ConnectionError("it is not on this machine, and the hub is away") from None
        except EntryNotFoundError:
            return None

    def optional(name: str) -> Path | None:
        """The cache also remembers that a file does not exist, so the hub is asked once."""
        if hub.try_to_load_from_cache(model, name) is None:
            return downloaded(name)
        return cached(name)

    disable_progress_bars()
    logging.getLogger(hub.__name__).setLevel(logging.ERROR)
    try:
        files = _files(cached)
    except FileNotFoundError:
        files = _files(downloaded)
    # The default model states nothing, and must go on working where the hub cannot be asked.
    is_default = model == SemanticSettings().model
    return Encoder(*files, ModelConfig() if is_default else read_config(optional))
