"""How an embedding model wants to be used, as its Sentence Transformers files state it."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitmem.index.segment import Array

_POOLINGS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
}
_PASSAGE_PROMPTS = ("document", "passage", "corpus")


@dataclass(frozen=True)
class ModelConfig:
    pooling: str = "mean"
    """How the vectors of a text's tokens become one."""
    query_prefix: str = ""
    passage_prefix: str = ""

    def pool(self, tokens: Array) -> Array:
        return _POOLINGS[self.pooling](tokens)


def read_config(find: Callable[[str], Path | None]) -> ModelConfig:
    """`find` gives the model's file of that name. Raises `ValueError` for what we cannot follow."""
    general = _json(find("config_sentence_transformers.json"))
    prompts = general.get("prompts") or {}
    usual = prompts.get(general.get("default_prompt_name"), "")
    for_passages = (prompts[name] for name in _PASSAGE_PROMPTS if prompts.get(name))
    pooling = _pooling(_json(find("1_Pooling/config.json")))
    return ModelConfig(pooling, prompts.get("query") or usual, next(for_passages, usual))


def _pooling(stated: dict[str, Any]) -> str:
    """Older files have a switch for each mode, such as `pooling_mode_cls_token`."""
    switched_on = [
        key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for key, value in stated.items()
        if key.startswith("pooling_mode_") and value
    ]
    mode = str(stated.get("pooling_mode") or " and ".join(switched_on) or "mean")
    if mode not in _POOLINGS:
        raise ValueError(f"it pools by {mode}, and gitmem knows {', '.join(_POOLINGS)}")
    return mode


def _json(file: Path | None) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file else {}
