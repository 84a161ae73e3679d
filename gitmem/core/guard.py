"""The rules that every caller's write passes, whichever interface it came through."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from gitmem.checks.admission import refusals, secret_refusals
from gitmem.checks.rules import page_problems
from gitmem.config.settings import Settings
from gitmem.core import proposal_files
from gitmem.core.access import Access
from gitmem.core.proposal_files import ProposedChange
from gitmem.core.retractions import FORGET, REMEMBER, UNFORGET
from gitmem.core.source_map import split
from gitmem.errors import Code, GitmemError
from gitmem.model import forgotten, frontmatter, layout, rules
from gitmem.model.changes import ChangeSet, Tree, blob_id
from gitmem.model.draft import page_at
from gitmem.model.limits import MESSAGE_BYTES, human_size
from gitmem.model.links import target_of
from gitmem.model.page import Page, parse_page
from gitmem.model.paths import fold, folder_of, is_page, is_under, join, printable
from gitmem.model.problems import Problem
from gitmem.model.text import to_utf8
from gitmem.replica.admission import refusal

_KEEPS_FAULTS = ("revert", "restore", UNFORGET)
"""Actions that bring back what an author wrote, valid or not."""

SET_FACT = "fact-set"
ADD_SIGNAL = "lessons-signal"
IMPORT = "import"
APPROVE = "approve"
REJECT = "reject"

Files = dict[str, bytes | None]


@dataclass(frozen=True)
class Guard:
    """For one write to the repository at `prefix`, to which the change's paths are relative.

    It is made under the write lock, so the tree and the settings cannot change before the commit.
    """

    access: Access
    settings: Settings
    prefix: str
    tree: Tree
    granted: Callable[[], set[str]]
    """The scopes that earlier approvals have opened to this caller's thread."""
    claimed: Callable[[Page, str], dict[str, str]]
    """The full paths of the pages that a page claims to supersede, each with its trust."""

    def check(self, change: ChangeSet, *, confirmed: bool) -> ChangeSet | ProposedChange:
        """The change as it may be committed, or the proposal that it has to become."""
        if settled := self._settled_by(change):
            self._require_may_settle(settled, change)
            return change
        for path in change.files:
            if not self._adds_own_signal(change.action, path):
                self.access.require_writable(join(self.prefix, path))
        before = {path: self.tree.read(path) for path in change.files}
        files = {path: data for path, data in change.files.items() if data != before[path]}
        if not self.prefix and files.get(layout.CONFIG, b"") is None:
            message = f"{layout.CONFIG} makes this folder a base, so it stays; nothing was written"
            raise GitmemError(Code.FORBIDDEN, message, "change settings with `gitmem config`")
        if not (confirmed and self.access.caller.is_operator):
            _keep_journal(files, before)
        if change.action == IMPORT and self.access.caller.is_operator:
            return dataclasses.replace(change, files=files)
        files, retired = self._checked_pages(change, files, before)
        change = dataclasses.replace(change, files={**retired, **files})
        before |= {path: self.tree.read(path) for path in retired}
        waiting = [
            path
            for path in files
            if not self._is_direct(change.action, path, before[path], files[path])
        ]
        must_wait = bool(retired or (files and change.needs_approval))
        if must_wait or (waiting and not self._is_granted(waiting, files)):
            return self._proposed(change, before)
        return change

    def retired_by(self, files: Files) -> Files:
        """The pages that these claim to supersede and the caller may not, each marked so."""
        retired: Files = {}
        for path, data in files.items():
            if data is not None and is_page(path):
                retired |= self._retired(parse_page(path, data), page_at(self.tree, path))
        return retired

    def _checked_pages(self, change: ChangeSet, files: Files, before: Files) -> tuple[Files, Files]:
        """The files as they may be stored, and the superseded pages that an owner must retire."""
        origins = {new: old for old, new in change.moves.items()}
        checked = dict(files)
        retired: Files = {}
        for path, data in files.items():
            if data is None or not is_page(path):
                continue
            earlier = before[origins.get(path, path)]
            old = None if earlier is None else parse_page(path, earlier)
            page = parse_page(path, data)
            self._require_valid(page, old, change.action)
            self._keep_private(page, old)
            if self.access.caller.is_agent:
                checked[path] = self._capped(page, old, data)
            if not self.access.caller.is_operator:
                retired |= self._retired(page, old)
        return checked, retired

    def _settled_by(self, change: ChangeSet) -> ProposedChange | None:
        """The proposal that this change approves or rejects, by deleting its file."""
        if change.action not in (APPROVE, REJECT):
            return None
        for path, data in change.files.items():
            if data is not None or folder_of(path) != layout.PROPOSALS:
                continue
            if proposed := proposal_files.parse(path, self.tree.read(path) or b""):
                return proposed
        return None

    def _require_may_settle(self, proposed: ProposedChange, change: ChangeSet) -> None:
        """Nothing else is checked or changed: approval stores exactly the bytes that were shown."""
        withdraws = change.action == REJECT and proposed.writer == self.access.caller.actor
        if not withdraws and not self.access.decides(self.prefix, proposed.change.files):
            raise GitmemError(Code.FORBIDDEN, "only its source's owner may settle it", "ask them")
        for path in change.files:
            is_own_file = path == proposal_files.path_of(proposed.id)
            if not is_own_file and not is_under(path, proposal_files.GRANTS):
                self.access.require_writable(join(self.prefix, path))
        if not self.prefix and not self.access.caller.is_operator:
            _keep_journal(dict(change.files), {path: self.tree.read(path) for path in change.files})

    def _adds_own_signal(self, action: str, path: str) -> bool:
        return (
            action == ADD_SIGNAL
            and self.access.is_own_signal(join(self.prefix, path))
            and self.tree.read(path) is None
        )

    def _sets_open_fact(self, action: str, path: str, old: bytes | None) -> bool:
        """Any agent may set a fact, except on a page that a person has vouched for."""
        caller = self.access.caller
        if action != SET_FACT or not caller.is_agent or not is_under(path, layout.FACTS):
            return False
        trust = layout.trust_of(parse_page(path, old or b""))
        return self.prefix == caller.home and layout.trust_rank(trust) <= layout.trust_rank("agent")

    def _corrects_agents_memory(self, action: str, path: str) -> bool:
        """Where an agent may only add, it may also withdraw. The plan has checked who wrote it."""
        caller = self.access.caller
        if not caller.is_agent or self.prefix != caller.home:
            return False
        is_own_lessons = rules.is_lessons(path) and rules.agent_of(path) in self.access.agent_ids
        if action == REMEMBER:
            return is_own_lessons
        own_forgotten = join(rules.policies_of(caller.name), forgotten.FOLDER)
        places = (layout.FACTS, layout.INBOX, layout.EPISODES, own_forgotten)
        is_open = is_own_lessons or any(is_under(path, place) for place in places)
        return action in (FORGET, UNFORGET) and is_open

    def _require_valid(self, page: Page, old: Page | None, action: str) -> None:
        """A page that was invalid may still be changed, unless its frontmatter is written anew."""
        errors = self._errors(page)
        if not errors or action in _KEEPS_FAULTS:
            return
        if old and self._errors(old):
            is_rewritten = action == "memoize" and old.parts.data != page.parts.data
            if not is_rewritten:
                return
        if errors[0].code == Code.TOO_LARGE:
            raise refusal(errors[0])
        raise refusal(dataclasses.replace(errors[0], code=Code.INVALID_FRONTMATTER.value))

    def _keep_private(self, page: Page, old: Page | None) -> None:
        """A private page's path says something too, and only its owner would see the effect."""
        claims = set(page.values("supersedes")) - set(old.values("supersedes") if old else ())
        is_private = any(fold(target_of(claim)).startswith(layout.USER_PREFIX) for claim in claims)
        if is_private and not self.prefix:
            raise GitmemError(
                Code.FORBIDDEN,
                f"{page.path} is not private, so it cannot supersede a page that is",
                "retract the private page, or write the new one to the same source",
            )

    def _errors(self, page: Page) -> list[Problem]:
        return [p for p in page_problems(page, self.settings) if p.severity == "error"]

    def _capped(self, page: Page, old: Page | None, data: bytes) -> bytes:
        """Whatever an agent writes ends at its own trust or lower, and under no other's name."""
        name = self.access.caller.name
        keys = {}
        if layout.trust_rank(layout.trust_of(page)) > layout.trust_rank("agent"):
            keys["trust"] = "agent"
        if old and layout.trust_of(old) == "external" != layout.trust_of(page):
            keys["trust"] = "external"
        signed = page.meta.get("agent")
        # A note with no author is filed under whichever name its file starts with.
        is_unsigned_note = layout.is_in(page.path, layout.INBOX) and not page.value("agent")
        if is_unsigned_note or signed not in (None, name, old and old.meta.get("agent")):
            keys["agent"] = name
        if page.value("origin") == "seeded" and not (old and old.value("origin") == "seeded"):
            keys["origin"] = "memoized"
        if not keys:
            return data
        capped = frontmatter.update(data, keys)
        after = parse_page(page.path, capped)
        if any(after.value(key) != value for key, value in keys.items()):
            raise GitmemError(
                Code.INVALID_FRONTMATTER,
                f"{page.path}: the agent's trust cannot be recorded in it; nothing was written",
                "mend the page's frontmatter, or leave out `trust` and `agent`",
            )
        return capped

    def _retired(self, page: Page, old: Page | None) -> Files:
        """Where the caller may not supersede a page, its owner is asked to retire it."""
        claims = page.values("supersedes")
        if not claims or (old and old.values("supersedes") == claims):
            return {}
        retired: Files = {}
        is_agent = self.access.caller.is_agent
        ours = min(layout.trust_rank(layout.trust_of(page)), layout.trust_rank("agent"))
        for full, trust in self.claimed(page, self.prefix).items():
            prefix, path = split(full)
            if fold(path) == layout.JOURNAL:
                raise _append_only(full)
            is_outranked = is_agent and layout.trust_rank(trust) > ours
            if not is_outranked and self.access.supersedes_directly(full):
                continue
            if prefix == self.prefix:
                old_data = self.tree.read(path) or b""
                retired[path] = frontmatter.update(old_data, {"status": "superseded"})
            elif is_agent:
                raise GitmemError(
                    Code.FORBIDDEN,
                    f"{full} outranks an agent's page, so it cannot be superseded from here",
                    "write the new page to that page's source, where it becomes a proposal",
                )
        return retired

    def _is_direct(self, action: str, path: str, old: bytes | None, new: bytes | None) -> bool:
        if self._adds_own_signal(action, path) or self._sets_open_fact(action, path, old):
            return True
        if self._corrects_agents_memory(action, path):
            return True
        full = join(self.prefix, path)
        return self.access.writes_directly(full, is_new=old is None, is_deletion=new is None)

    def _is_granted(self, waiting: list[str], files: Files) -> bool:
        # Emptying or retracting a page is deleting it by another name.
        pages = (parse_page(path, files[path] or b"") for path in waiting)
        gone = (not page.body.strip() or page.value("status") == "retracted" for page in pages)
        if not self.access.caller.thread or any(gone):
            return False
        scopes = {self.access.grant_scope(join(self.prefix, path)) for path in waiting}
        return scopes <= self.granted()

    def _proposed(self, change: ChangeSet, before: Files) -> ProposedChange:
        files: Files = {}
        bases = {}
        for path, data in change.files.items():
            if data is not None and (problems := refusals(path, data, self.settings)):
                raise refusal(problems[0])
            full = join(self.prefix, path)
            old = before[path]
            files[full] = data
            bases[full] = "" if old is None else blob_id(old)
        moves = {join(self.prefix, a): join(self.prefix, b) for a, b in change.moves.items()}
        change = dataclasses.replace(change, files=files, moves=moves)
        return ProposedChange(self.access.caller.actor, self.access.caller.thread, change, bases)


def require_clean_names(change: ChangeSet, settings: Settings) -> None:
    """A commit's message and the names of its files are pushed too."""
    if len(change.message.encode(errors="replace")) > MESSAGE_BYTES:
        message = f"the commit message is past the limit of {human_size(MESSAGE_BYTES)}"
        hint = "give a short reason, and put the rest in the page"
        raise GitmemError(Code.TOO_LARGE, f"{message}; nothing was written", hint)
    written = "\n".join(printable(path) for path, data in change.files.items() if data is not None)
    for what, text in (("the commit message", change.message), ("the path", written)):
        if problems := secret_refusals(what, to_utf8(text, what), settings):
            raise refusal(dataclasses.replace(problems[0], line=1))


def _keep_journal(files: Files, before: Files) -> None:
    for path, data in files.items():
        old = before[path]
        if fold(path) == layout.JOURNAL and old and not (data and data.startswith(old)):
            raise _append_only(path)


def _append_only(path: str) -> GitmemError:
    return GitmemError(
        Code.APPEND_ONLY,
        f"{path} can only be appended to; nothing was written",
        "use `gitmem journal add`; an operator may edit the file on disk",
    )
