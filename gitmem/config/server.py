"""Settings of `gitmem serve`."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.config.schema import Section, setting


@dataclass(frozen=True)
class ServerSettings(Section):
    section = "server"
    hosts: tuple[str, ...] = setting(
        (), "Host names by which the server is reached, such as a proxy's.", machine=True
    )
    webhook_secret: str = setting("", "The secret that signs a git host's webhook.", secret=True)
    original_shapes: bool = setting(
        False, "Answer as Minions, Aitne and OpenClaw's dashboard do, where gitmem's reply differs."
    )


SECTIONS: tuple[type[Section], ...] = (ServerSettings,)
