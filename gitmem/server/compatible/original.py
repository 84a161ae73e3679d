"""Which shape a reply takes, where gitmem's own and the original system's cannot be one."""

from __future__ import annotations

from gitmem.config.server import ServerSettings
from gitmem.internal import Internal
from gitmem.knowledge_base import KnowledgeBase


def wants_original(kb: KnowledgeBase) -> bool:
    return Internal(kb).settings.of(ServerSettings).original_shapes
