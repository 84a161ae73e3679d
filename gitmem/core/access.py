"""What a caller may read and write. Every path here is a full one, from the base's root."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from gitmem.core.callers import Caller, Role
from gitmem.core.source_map import PUBLIC, SHARED, SourceMap, split
from gitmem.errors import Code, GitmemError
from gitmem.model import layout
from gitmem.model.paths import fold, is_page, is_under, join, name_of, printable

# Each of these goes into every prompt, or decides who may do what.
_GOVERNING = (layout.PINNED, layout.ROOT_MEMORY, layout.BEHAVIOR, layout.POLICIES)
_CURATED = (layout.KNOWLEDGE, layout.PUBLIC)


@dataclass(frozen=True)
class Access:
    caller: Caller
    source_map: SourceMap
    agent_ids: tuple[str, ...] = ()
    """For an agent, the ids whose memory is its own: its name, then any that it had before.

    For a member on their replica, the id of their own agents, whose source they may correct.
    """
    records: str = ""
    """The folder of the private source whose conversation records it may read, if no more of it."""

    def source_of(self, path: str) -> str:
        return self.source_map.source_of(path)

    def can_read(self, path: str) -> bool:
        caller = self.caller
        if caller.role is Role.GUEST:
            return self.source_of(path) == PUBLIC
        prefix, inner = split(path)
        if prefix.startswith(layout.MOUNT_PREFIX):
            return True
        if prefix and prefix != caller.private:
            return prefix == self.records and layout.is_record(path)
        if caller.is_operator or (prefix and not caller.is_agent):
            return True
        folded = fold(inner)
        if is_under(folded, layout.PROPOSALS):
            return False
        owner = layout.owning_agent(inner)
        is_own = owner is None or owner in map(fold, self.agent_ids)
        if caller.is_agent:
            return is_own and not is_under(folded, layout.SIGNALS)
        return is_own or not is_under(folded, layout.AGENTS)

    @property
    def default_folder(self) -> str:
        """Where a new page goes when no source is named."""
        caller = self.caller
        if caller.is_agent and not caller.in_private:
            return join(layout.AGENTS, caller.name)
        return caller.home

    @property
    def default_source(self) -> str:
        return self.source_of(join(self.default_folder, "page.md"))

    def is_own_signal(self, path: str) -> bool:
        """An agent reads no signals, but it may add one for its own lessons."""
        caller = self.caller
        own = join(caller.home, layout.SIGNALS, layout.AGENTS, caller.name)
        folders = (join(own, "pending"), join(own, "projects/pending"))
        return caller.is_agent and any(is_under(path, folder) for folder in folders)

    def require_writable(self, path: str) -> None:
        """Refuse what not even an approval could allow. It never tells whether a page exists."""
        prefix, inner = split(path)
        if self.caller.role is Role.GUEST:
            why = "a guest writes nothing"
            hint = "act as a member or an agent"
        elif prefix.startswith(layout.MOUNT_PREFIX):
            why = "a mount is read-only"
            hint = "change the page in the wiki that it comes from"
        elif not self.can_read(path):
            why = "it is outside this caller's sources"
            hint = "leave out the source and its folder"
        elif prefix and self.caller.is_agent and not self.caller.in_private:
            why = "an agent only reads the records of conversations"
            hint = "the user can change or delete them"
        elif not self.caller.is_operator and not is_page(path) and _is_setting(inner):
            why = "only an operator changes settings"
            hint = "ask an operator"
        else:
            return
        raise GitmemError(Code.FORBIDDEN, f"cannot write {printable(path)}: {why}", hint)

    def writes_directly(self, path: str, *, is_new: bool, is_deletion: bool) -> bool:
        """Whether a write that `require_writable` allows needs no approval."""
        caller = self.caller
        prefix, inner = split(path)
        source = self.source_map.get(self.source_of(path))
        if caller.is_operator or (prefix and not caller.is_agent):
            return True
        is_own = any(is_under(inner, join(layout.AGENTS, name)) for name in self.agent_ids)
        if not caller.is_agent:
            is_open = source.name == SHARED and not layout.is_in(inner, layout.PINNED)
            return is_open or is_own or source.owner == caller.name or not source.approval
        if layout.is_in(inner, *_GOVERNING):
            return False
        if caller.in_private:
            # Whatever it writes elsewhere may hold what the user said in private.
            return bool(prefix)
        if layout.is_in(inner, *_CURATED) or source.name == PUBLIC:
            return False
        if is_own:
            return True
        if any(is_under(inner, place) for place in (layout.MEMORY, layout.PLANS, layout.JOURNAL)):
            return True
        if is_new and any(is_under(inner, place) for place in (layout.INBOX, layout.EPISODES)):
            return True
        return not source.approval and not (is_deletion and source.name == SHARED)

    def supersedes_directly(self, path: str) -> bool:
        """Whether, trust aside, the caller may take a page out of recall by superseding it."""
        if self.caller.is_agent:
            return not layout.is_in(split(path)[1], *_GOVERNING)
        return self.writes_directly(path, is_new=False, is_deletion=False)

    def owns(self, path: str) -> bool:
        """Whether the caller decides on proposals for this path."""
        caller = self.caller
        if caller.is_agent or not self.can_read(path):
            return False
        owner = self.source_map.get(self.source_of(path)).owner
        return caller.is_operator or bool(split(path)[0]) or (bool(owner) and owner == caller.name)

    def decides(self, home: str, paths: Iterable[str]) -> bool:
        """Whether the caller may approve a proposal for `paths`, filed in the repository `home`.

        One that was made in private is its person's to release, wherever it is meant to go.
        """
        if home:
            return not self.caller.is_agent and all(map(self.can_read, paths))
        return all(map(self.owns, paths))

    def grant_scope(self, path: str) -> str | None:
        """What an approval for this path opens to its writer's thread, if anything."""
        inner = split(path)[1]
        source = self.source_of(path)
        if layout.is_in(inner, *_GOVERNING):
            return None
        if layout.is_in(inner, layout.KNOWLEDGE):
            return f"{source}:{layout.KNOWLEDGE}"
        return source


def _is_setting(path: str) -> bool:
    """Git's too. At the root, `.mailmap` renames authors, and `.github/` and its like are run."""
    is_gits = fold(name_of(path)).startswith(".git")
    return is_gits or layout.is_in(path, layout.CONFIG) or path.startswith(".")
