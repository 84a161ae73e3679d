"""Three replicas and a hub. Every write carries a token, which must stay in the current tree."""

import itertools
import re
import shutil
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from gitmem import KnowledgeBase
from gitmem.git.remote.transport import Remote
from gitmem.replica.path_events import Behind
from gitmem.sync.erasure.unsent import Unsent
from gitmem.sync.pulling import Pull
from tests.bases import FakeClock, hits, on_disk, save
from tests.programs import assert_clean, git
from tests.replicas import committed, every_object, fetch, push, saved, settle, store

TOKEN = re.compile(r"zq\d+x")
LISTS = ("MEMORY.md", "memory/2026-06-01.md")
LESSONS = ("Quote prices in euros.", "Never deploy on a Friday.")

machine = st.integers(0, 2)
choice = st.integers(0, 11)


def make_world(folder):
    git(folder, "init", "--bare", "--template=", "hub.git")
    with KnowledgeBase.init(folder / "0", clock=FakeClock()) as first:
        for name in "ab":
            first.memoize(f"pages/{name}.md", "".join(f"Line {n} of {name}.\n" for n in range(4)))
        first.memoize("MEMORY.md", "# Memory\n\n")
        first.remote(folder / "hub.git")
        first.sync()
    for name in "12":
        KnowledgeBase.clone(folder / "hub.git", folder / name).close()
    for name in "012":
        git(folder / name, "remote", "set-url", "origin", "../hub.git")


def tokens_in(files):
    return set(TOKEN.findall(" ".join(files.values())))


class Simulation(RuleBasedStateMachine):
    def __init__(self, world, tally):
        super().__init__()
        self.tally = tally
        self.folder = Path(tempfile.mkdtemp(dir=world.parent))
        shutil.copytree(world, self.folder, dirs_exist_ok=True)
        self.clocks = [FakeClock() for _ in range(3)]
        self.bases = [self._open(at) for at in range(3)]
        self.fetched = [kb.head for kb in self.bases]
        self.numbers = itertools.count()
        self.had = [set(), set(), set()]
        self.removed = {}
        """For each removed token: its path, and all that the remover had before them."""
        self.edits = []
        """For each change to a page: its token, the page's path, and the tokens that it held."""
        self.origins = {}
        self.once, self.notes, self.signals = set(), set(), set()
        self.retries, self.tokens_at = [], {}
        self.erased = set()
        self.is_sound = True

    @rule(at=machine, name=st.sampled_from("abc"))
    def write(self, at, name):
        kb, path = self.bases[at], f"pages/{name}.md"
        self._show_all(at)
        self._remove(at, path, saved(kb).get(path, ""))
        token = self._edit(at, path)
        kb.memoize(path, f"Written anew {token}.\n", replace=True)
        assert path in hits(kb, token, status="any")

    @rule(at=machine, which=choice, line=choice, replaces=st.booleans())
    def hand_edit(self, at, which, line, replaces):
        if path := self._page(at, which):
            lines = on_disk(self.bases[at], path).splitlines(keepends=True)
            body = lines.index("---\n", 1) + 1 if lines[0] == "---\n" else 0
            start = body + line % (len(lines) - body + 1)
            self._remove(at, path, "".join(lines[start : start + replaces]))
            lines[start : start + replaces] = [f"By hand {self._edit(at, path)}.\n"]
            save(self.bases[at], path, "".join(lines))

    @rule(at=machine, which=choice)
    def append(self, at, which):
        if path := self._page(at, which):
            self.bases[at].append(path, f"Appended {self._edit(at, path)}.")

    @rule(at=machine, which=choice, by_hand=st.booleans())
    def rename(self, at, which, by_hand):
        kb = self.bases[at]
        if path := self._page(at, which):
            new = f"pages/moved-{next(self.numbers)}.md"
            self.origins[new] = self._origin(path)
            self.edits.append((new, path, set(TOKEN.findall(on_disk(kb, path)))))
            (kb.root / path).rename(kb.root / new) if by_hand else kb.mv(path, new)

    @rule(at=machine, which=choice, by_hand=st.booleans())
    def delete(self, at, which, by_hand):
        kb = self.bases[at]
        if not by_hand:
            self._show_all(at)
        if path := self._page(at, which):
            self._remove(at, path, on_disk(kb, path))
            (kb.root / path).unlink() if by_hand else kb.rm(path)

    @rule(at=machine, which=choice)
    def supersede(self, at, which):
        if path := self._page(at, which):
            token = self._token(at)
            self.bases[at].memoize(f"later/{token[2:]}.md", token, supersedes=path)

    @precondition(lambda self: len(self.erased) < 3)
    @rule(at=machine, which=choice)
    def erase(self, at, which):
        """A token that has reached the hub: as text, or as the page that holds nothing else."""
        kb = self.bases[at]
        repository, synced = store(kb).repository, store(kb).syncer.upstream.merged()
        found = [
            (token, path)
            for path in sorted(repository.files(synced))
            if path.startswith(("pages/", "later/"))
            for token in TOKEN.findall(repository.read(synced, path).decode())
        ]
        if found:
            token, path = found[which % len(found)]
            self.erased.add(token)
            if path.startswith("later/"):
                kb.erase(path, yes=True)
            else:
                kb.erase(text=token, yes=True)
            self.fetch(at)

    @rule(at=machine, path=st.sampled_from(LISTS), by_hand=st.booleans())
    def add_entry(self, at, path, by_hand):
        kb, token = self.bases[at], self._token(at, self.once)
        if by_hand:
            (kb.root / path).parent.mkdir(exist_ok=True)
            with open(kb.root / path, "a") as file:
                file.write(f"- {token}\n")
        else:
            self._retriable(at, lambda kb: kb.append(path, f"- {token}", key=token[2:]))

    @rule(at=machine)
    def journal(self, at):
        token = self._token(at, self.once)
        self._retriable(at, lambda kb: kb.journal.add(f"Did {token}.", key=token[2:]))

    @rule(at=machine, subject=st.sampled_from("ab"))
    def fact(self, at, subject):
        token = self._token(at, self.once)
        self.bases[at].fact.set("infra", subject, f"key{token[2:]}", token)

    @rule(at=machine, author=st.sampled_from(["ada", "bo"]))
    def note(self, at, author):
        token = self._token(at, self.notes)
        self.bases[at].note(f"Always check {token}.", title=f"Note {token[2:]}", author=author)

    @rule(at=machine)
    def consolidate(self, at):
        self.bases[at].consolidate(force=True)

    @rule(at=machine, text=st.sampled_from(LESSONS))
    def signal(self, at, text):
        key = str(next(self.numbers))
        self.signals.add((text, key))
        self._retriable(at, lambda kb: kb.lessons.signal(text, key=key))

    @rule(at=machine)
    def fold(self, at):
        self.bases[at].lessons.fold()

    @rule(at=machine, which=choice)
    def retry_elsewhere(self, at, which):
        if self.retries:
            self.retries[-1 - which % len(self.retries)](self.bases[at])

    @rule(at=machine)
    def commit(self, at):
        assert self.bases[at].commit().held == []

    @rule(at=machine)
    def fetch(self, at):
        self.fetched[at] = fetch(self.bases[at])

    @rule(at=machine)
    def merge(self, at):
        store(self.bases[at]).syncer.merge(self.fetched[at])

    @rule(at=machine)
    def push(self, at):
        if push(self.bases[at], self.fetched[at]):
            self.fetched[at] = self.bases[at].head

    @rule(at=machine)
    def push_and_lose_the_reply(self, at):
        self.merge(at)
        syncer = store(self.bases[at]).syncer
        Unsent(store(self.bases[at]).replica, syncer.upstream).note_offer(self.bases[at].head)
        with closing(syncer.remote()) as remote:
            remote.push("main", self.fetched[at], self.bases[at].head)

    @rule(order=st.lists(machine, min_size=1, max_size=3))
    def sync(self, order):
        for at in order:
            self.fetched[at] = self.bases[at].sync().head

    @rule(at=machine)
    def merge_with_a_peer(self, at):
        """Each takes the other's commit, which makes the next merge a criss-cross."""
        pair = [store(self.bases[at]), store(self.bases[at - 1])]
        erasures = [git(each.working_copy.root, "log", "--grep=^Gitmem-Erasure") for each in pair]
        if erasures[0] != erasures[1]:
            return  # Only a sync follows an erasure.
        remotes = [
            Remote(str(b.working_copy.root), a.repository.git_dir, 30)
            for a, b in (pair, pair[::-1])
        ]
        heads = [remote.fetch("main").head for remote in remotes]
        self.add_entry(at, LISTS[0], by_hand=False)
        for each, head in zip(pair, heads, strict=True):
            each.replica.transact(Pull(each.replica, head, None).run)
            each.replica.set_ref(f"refs/remotes/peer/{head}", head)

    @rule(at=machine, hours=st.sampled_from([-30, -1, 1, 30]))
    def skew_the_clock(self, at, hours):
        self.clocks[at].advance(hours=hours)

    @rule(at=machine, loses_caches=st.booleans())
    def restart(self, at, loses_caches):
        if loses_caches:
            # What is lost with them is which version each uncommitted edit began from.
            self.bases[at].commit()
        self.bases[at].close()
        if loses_caches:
            shutil.rmtree(self.folder / str(at) / ".git/gitmem")
        self.bases[at] = self._open(at)
        if loses_caches:
            self.bases[at].commit()  # Until they are rebuilt, a deletion by hand is undone.

    @invariant()
    def no_replica_loses_a_token(self):
        self.is_sound = False
        self.tally["operations"] += 1
        for kb, had in zip(self.bases, self.had, strict=True):
            if (head := kb.head) not in self.tokens_at:
                self.tokens_at[head] = tokens_in(committed(kb))
            present = self.tokens_at[head] | tokens_in(saved(kb))
            assert had - present - self.removed.keys() - self.erased == set()
            had |= present
        self.is_sound = True

    def teardown(self):
        try:
            if self.is_sound:
                self._check_the_end()
        finally:
            for kb in self.bases:
                kb.close()
            shutil.rmtree(self.folder)

    def _check_the_end(self):
        self.tally.update(runs=1, operations=-1)
        for at in range(3):
            self.consolidate(at)
            self.fold(at)
        settle(*self.bases)
        first, files = self.bases[0], committed(self.bases[0])
        self.tally["tokens"] += len(set.union(*self.had))
        self.tally["erasures"] += len(self.erased)
        assert set.union(*self.had) - tokens_in(files) - self.removed.keys() <= self.erased
        for place in ("hub.git", "0", "1", "2") if self.erased else ():
            assert self.erased.isdisjoint(TOKEN.findall(every_object(self.folder / place))), place
        assert not [t for t in tokens_in(files) & self.removed.keys() if not self._is_contested(t)]
        self._check_each_took_effect_once(files)
        head, query = first.head, "written appended hand line always"
        answers = [kb.search(query, limit=50).hits for kb in self._at_one_time()]
        first.reindex()
        assert answers == [first.search(query, limit=50).hits] * 3
        for kb in self.bases:
            assert (kb.sync().head, saved(kb)) == (head, files)
            assert_clean(kb.root)

    def _check_each_took_effect_once(self, files):
        clashing = {path.split("/")[0] for path in files if ".conflict-" in path}
        assert clashing <= {"pages", "later"}
        counts = Counter(TOKEN.findall(" ".join(files.values())))
        assert {token: counts[token] for token in self.once} == dict.fromkeys(self.once, 1)
        for token in self.notes:
            places = Counter(
                "personal" if path.startswith("knowledge/agents/") else path.split("/")[0]
                for path, text in files.items()
                for _ in range(text.count(f"check {token}"))
            )
            assert places == {"knowledge": 1, "notes": 1, "notes.md": 1, "personal": 1}
        assert not [path for path in files if "/inbox/" in path or "/pending/" in path]
        evidence = [(lesson.text, lesson.evidence) for lesson in self.bases[0].lessons.ls().lessons]
        assert sorted(evidence) == sorted(Counter(text for text, _ in self.signals).items())

    def _at_one_time(self):
        for clock in self.clocks:
            clock.time = self.clocks[0].time
        return self.bases

    def _is_contested(self, token):
        """Whether a page with the token was changed in a way that its remover had not seen."""
        return any(
            witness not in known and (token in tokens or self._origin(edited) == self._origin(path))
            for path, known in self.removed[token]
            for witness, edited, tokens in self.edits
        )

    def _origin(self, path):
        """The path at which a page began, before any move or conflict."""
        path = re.sub(r"\.conflict-\w+", "", path)
        return self.origins.get(path, path)

    def _open(self, at):
        return KnowledgeBase.open(self.folder / str(at), clock=self.clocks[at])

    def _show_all(self, at):
        """A command acts on the merge of an edit and a pull, so the file must show that first."""
        if store(self.bases[at]).working_copy.seen.path_events(Behind):
            self.bases[at].commit()

    def _page(self, at, which):
        paths = sorted(path for path in saved(self.bases[at]) if path.startswith("pages/"))
        return paths[which % len(paths)] if paths else None

    def _token(self, at, kind=None):
        token = f"zq{next(self.numbers)}x"
        self.had[at].add(token)
        if kind is not None:
            kind.add(token)
        return token

    def _edit(self, at, path):
        token = self._token(at)
        self.edits.append((token, path, set(TOKEN.findall(saved(self.bases[at]).get(path, "")))))
        return token

    def _remove(self, at, path, text):
        files = saved(self.bases[at])
        for token in TOKEN.findall(text):
            self.removed.setdefault(token, []).append((path, tokens_in(files) | files.keys()))

    def _retriable(self, at, call):
        self.retries.append(call)
        call(self.bases[at])
