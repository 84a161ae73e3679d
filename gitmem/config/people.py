"""Settings that say whose machine this is."""

from __future__ import annotations

from dataclasses import dataclass

from gitmem.config.schema import Section, setting

DEFAULT_AGENT = "default"
"""The id of an agent that was given none."""


@dataclass(frozen=True)
class PersonSettings(Section):
    section = ""
    person: str = setting("", "Your name in history; by default git's `user.name`.", machine=True)
    agent: str = setting("", "The id that your agents share, which `setup` chooses.", machine=True)

    def acting_for(self, actor: str) -> str:
        """Who a hook or an MCP server acts as. One with no id of its own is the person's agent."""
        if self.agent and actor == f"agent:{DEFAULT_AGENT}":
            return f"agent:{self.agent}"
        return actor

    def ids_of(self, agent: str) -> tuple[str, ...]:
        """Whose memory an agent has. The person's own keeps what it learned as `default`."""
        if agent and agent == self.agent and agent != DEFAULT_AGENT:
            return (agent, DEFAULT_AGENT)
        return (agent,)


SECTIONS: tuple[type[Section], ...] = (PersonSettings,)
