"""Settings of search and of the context for a prompt."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.config.schema import (
    ANY_COUNT,
    Section,
    setting,
)
from gitmem.model.languages import STEMMERS


@dataclass(frozen=True)
class SearchSettings(Section):
    section = "search"
    terms: int = setting(
        32, "The most telling terms kept for each 300 characters of a query.", low=1, high=256
    )
    spelling: bool = setting(True, "Try the nearest spelling of a word that matches nothing.")
    language: str = setting(
        "auto",
        "The language of pages that have no `lang`: a code such as `de`, or `auto` to detect it.",
        choices=("auto", *STEMMERS),
    )


@dataclass(frozen=True)
class SemanticSettings(Section):
    section = "semantic"
    enabled: bool = setting(False, "Add local embeddings to search. Needs the `semantic` extra.")
    model: str = setting(
        "Xenova/all-MiniLM-L6-v2",
        "An ONNX embedding model: its name on Hugging Face, or a folder.",
        machine=True,
    )


@dataclass(frozen=True)
class ContextSettings(Section):
    section = "context"
    retrieval: bool = setting(True, "Search for the task. When off, the fallback is given.")
    shadow: bool = setting(False, "Search and record the result, but give the fallback.")
    candidates: int = setting(50, "Hits considered for Relevant Memory.", low=5, high=200)
    top_k: int = setting(8, "Pages in Relevant Memory.", low=1, high=30)
    max_bytes: int = setting(8192, "UTF-8 bytes of Relevant Memory.", low=1024, high=65536)
    pinned_chars: int = setting(4096, "Characters of `pinned.md`.", low=256, high=16000)
    fallback_sections: int = setting(
        10, "Newest sections of each fallback file.", low=1, ceiling=ANY_COUNT
    )
    fallback_bytes: int = setting(8192, "Bytes of each fallback file.", low=1024, high=65536)
    runs_kept: int = setting(
        5000, "Runs kept in this machine's record; 0 keeps none.", low=0, ceiling=ANY_COUNT
    )


SECTIONS: tuple[type[Section], ...] = (SearchSettings, SemanticSettings, ContextSettings)
