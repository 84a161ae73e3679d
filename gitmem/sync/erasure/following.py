"""Before a merge: bringing this history and the remote's to the same erasures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.errors import Code, GitmemError
from gitmem.git import commits
from gitmem.git.ancestry import diverge
from gitmem.git.commits import Commit
from gitmem.model.erased_text import MARK
from gitmem.replica import messages
from gitmem.replica.replica import Replica
from gitmem.replica.snapshot import why_hold
from gitmem.sync.erasure import records
from gitmem.sync.erasure.pages import Lineages
from gitmem.sync.erasure.past import Past
from gitmem.sync.erasure.removal import Removal
from gitmem.sync.erasure.rewriting import Rewrite
from gitmem.sync.erasure.switching import switch, tips
from gitmem.sync.erasure.twins import Rivals, Twins, returning
from gitmem.sync.erasure.unsent import Unsent
from gitmem.sync.pulling import Decision, MassDeletionError
from gitmem.sync.upstream import Upstream


def replay(twins: Twins, clean: str, stale: Sequence[str], record: Commit | None) -> Rewrite:
    """Rewrite the `stale` commits: to their twins, and those that have none as if they had."""
    past = twins.past
    images = {name: name for name in twins.clean} | twins.images
    files = Lineages(past, past.walk(stale, images)).around(twins.removed)
    removal = Removal(past, twins.redactor(record), files)
    rewrite = Rewrite(past, removal, images, twins.names)
    rewrite.run(stale)
    alike = {
        name for tip in stale for name in returning(past.repository, clean, rewrite.images[tip])
    }
    if alike:
        lookalikes = {old for old, new in rewrite.images.items() if new in alike}
        rewrite = Rewrite(past, removal, images, twins.names, lookalikes)
        rewrite.run(stale)
    return rewrite


@dataclass(frozen=True)
class Following:
    """Runs as the only writer. Afterwards `Unsent.standing_for` gives the commit to merge."""

    replica: Replica
    upstream: Upstream
    unsent: Unsent

    def run(self, theirs: str | None, decision: Decision | None) -> Decision | None:
        """Returns what is left of a person's answer for the merge."""
        repository = self.replica.repository
        ours = self.replica.working_copy.head()
        if not ours or not theirs or ours == theirs:
            return decision
        remote = self.unsent.standing_for(theirs) or theirs
        mine, news = records.unshared(diverge(repository, ours, remote))
        if remote == theirs and mine and news:
            return self._combine(ours, theirs, news, decision)
        latest = news[0].id if news else ours
        if remote == theirs and (mine or returning(repository, latest, theirs)):
            remote = self._cleanse_remote(ours, latest, theirs, mine)
            if remote != theirs and decision == "adopt":
                decision = "join"
        if news or returning(repository, remote, ours):
            return self._follow(Past(repository), remote, news, decision)
        return decision

    def _cleanse_remote(self, ours: str, clean: str, theirs: str, mine: list[Commit]) -> str:
        """The remote lacks our erasure and has moved on, or plain git gave it old commits again."""
        past = Past(self.replica.repository)
        twins = Twins(past, clean)
        lease = self.unsent.lease()
        on_remote = set(past.walk([theirs]))
        anchors = [name for name in lease.shared if name in on_remote] if lease else []
        for anchor in anchors or [theirs]:
            twins.pair_below(anchor)
        rewrite = replay(twins, clean, [theirs], mine[-1] if mine else None)
        if rewrite.images[theirs] != theirs:
            # If this machine has yet to follow, the old commits must stay for that.
            rewrite.images |= {name: name for name in past.walk([ours]) if name != theirs}
            switch(self.replica, rewrite, ours, ours, replaces=theirs, to_send=True)
        return self.unsent.standing_for(theirs) or theirs

    def _combine(
        self, ours: str, theirs: str, news: list[Commit], decision: Decision | None
    ) -> Decision | None:
        """Each side has an erasure that the other lacks: make ours again on theirs, then follow."""
        past = Past(self.replica.repository)
        rivals = Rivals(past, theirs)
        rivals.pair_below(self.upstream.merged() or ours)
        unpaired = past.walk([theirs], set(rivals.images.values()))
        files = Lineages(past, unpaired).around(rivals.removed)
        again = Rewrite(past, Removal(past, rivals.redactor(), files))
        return self._follow(past, again.image(theirs), news, decision, replaces=theirs)

    def _follow(
        self,
        past: Past,
        clean: str,
        news: list[Commit],
        decision: Decision | None,
        replaces: str | None = None,
    ) -> Decision | None:
        repository = self.replica.repository
        twins = Twins(past, clean)
        last = self.upstream.merged()
        ours = self.replica.working_copy.head() or clean
        if last and not twins.pair(last):
            if decision != "adopt" and (replaces or returning(repository, clean, ours)):
                raise _unverified()
            return decision  # The merge stops, as after any other force-push.
        shared = [name for name in self.unsent.shared() if name != replaces]
        for anchor in shared if last else [*shared, ours]:
            twins.pair_below(anchor)
        if not twins.images and twins.clean.isdisjoint(past.walk([ours])):
            return decision  # Another base altogether.
        lost = self._require_leave(twins, news, decision)
        repository.objects.flush()
        ours = self.replica.commit_edits().head or ours
        stale = [tip for tip in tips(past, self.replica.working_copy.branch) if tip != replaces]
        rewrite = replay(twins, clean, stale, news[-1] if news and not replaces else None)
        new = rewrite.images[ours]
        if replaces:
            rewrite.images[replaces] = clean
        if lost:
            new = self._answer(ours, new, lost, news, decision)
        switch(self.replica, rewrite, ours, new, replaces=replaces, to_send=bool(replaces))
        return decision if decision == "squash" else None

    def _require_leave(
        self, twins: Twins, news: list[Commit], decision: Decision | None
    ) -> list[str]:
        """The files that are lost, if they are so many that it takes a person's answer."""
        past = twins.past
        lost = {version.path for version in twins.removed}
        for difference in twins.differences.values():
            for version, blob in difference.blobs:
                if 2 * len(MARK.sub("", past.text(blob))) < len(past.text(version.blob)):
                    lost.add(version.path)
        cause = why_hold(self.replica.working_copy, sorted(lost))
        if not cause:
            return []
        since = (past.commit(name) for name in twins.clean)
        answered = {mark for commit in since for mark in commit.trailers(commits.CONFIRMS)}
        if answered.issuperset(map(records.mark_of, news)):
            return []
        held = MassDeletionError(f"in an erasure, {cause}", sorted(lost))
        answers = ["confirm", "restore", "adopt"]
        if self.replica.working_copy.member:
            answers.remove("restore")
            held.hint = "run `gitmem hold confirm` to follow it; only an operator can undo it"
        if decision not in answers:
            raise held
        return sorted(lost)

    def _answer(
        self, old: str, new: str, lost: list[str], news: list[Commit], decision: Decision | None
    ) -> str:
        """A commit, so that no other machine asks again. `restore` adds the files as they were."""
        repository = self.replica.repository
        working_copy = self.replica.working_copy
        files = {}
        message = f"Confirm an erasure from {len(lost)} files"
        if decision == "restore":
            files = {path: entry for path in lost if (entry := repository.entry(old, path))}
            message = f"Restore {len(files)} erased files"
        writer = messages.local_operator(working_copy)
        trailers = messages.trailers(writer, decision or "confirm", {})
        trailers += [(commits.CONFIRMS, records.mark_of(record)) for record in news]
        author = messages.author(working_copy, writer)
        return repository.add_commit(repository.edit(new, files), [new], author, message, trailers)


def _unverified() -> GitmemError:
    return GitmemError(
        Code.REMOTE_REWRITTEN,
        "the remote's history has had an erasure, and differs from this one by more than that, "
        "so sync has stopped; a merge or a push would bring back what was erased",
        "`gitmem sync --adopt` takes the remote's history and replays unpushed work on it; "
        "then repeat each `gitmem erase` here, as the old history is kept",
    )
