"""Some replicas and a hub. Every write carries a token, which must stay in the current tree."""

import itertools
import random
import re
import shutil
import tempfile
from collections import Counter
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gitmem import Code, GitmemError, KnowledgeBase
from gitmem.git.remote.transport import Remote
from gitmem.replica.path_events import Behind
from gitmem.sync.erasure.unsent import Unsent
from gitmem.sync.pulling import Pull
from tests.bases import FakeClock, hits, on_disk, save
from tests.programs import assert_clean, git
from tests.replicas import committed, every_object, fetch, push, saved, settle, store, together

TOKEN = re.compile(r"zq\d+x")
LISTS = ("MEMORY.md", "memory/2026-06-01.md")
LESSONS = ("Quote prices in euros.", "Never deploy on a Friday.")

MACHINE, SOME_MACHINES = "a machine", "some machines"
CHOICE, EITHER = range(12), (False, True)
RULES = {}
"""For each kind of operation: its weight, and what each of its arguments is drawn from."""


def rule(weight=1, **arguments):
    def keep(method):
        RULES[method.__name__] = (weight, arguments)
        return method

    return keep


def operations(number, replicas, count):
    """The run that a seed stands for. It leaves some kinds out, so the rest meet more often."""
    chance = random.Random(number)
    share = chance.choice([0.3, 0.6, 1])
    names = [name for name in RULES if name == "sync" or chance.random() < share]

    def draw(values):
        if values is SOME_MACHINES:
            return chance.choices(range(replicas), k=chance.randint(1, 3))
        return chance.choice(range(replicas) if values is MACHINE else values)

    chosen = chance.choices(names, [RULES[name][0] for name in names], k=count)
    return [(name, {key: draw(one) for key, one in RULES[name][1].items()}) for name in chosen]


def run(world, tally, steps):
    simulation = Simulation(world, tally)
    with closing(simulation):
        for done, (name, arguments) in enumerate(steps, 1):
            try:
                getattr(simulation, name)(**arguments)
                simulation.no_replica_loses_a_token()
            except BaseException as error:
                error.add_note(f"at operation {done}: {name}({arguments})")
                raise
        simulation.check_the_end()


def make_world(folder, replicas=3):
    git(folder, "init", "--bare", "--template=", "hub.git")
    with KnowledgeBase.init(folder / "0", clock=FakeClock()) as first:
        for name in "ab":
            first.memoize(f"pages/{name}.md", "".join(f"Line {n} of {name}.\n" for n in range(4)))
        first.memoize("MEMORY.md", "# Memory\n\n")
        first.remote(folder / "hub.git")
        first.sync()
    names = list(map(str, range(replicas)))
    for name in names[1:]:
        KnowledgeBase.clone(folder / "hub.git", folder / name).close()
    for name in names:
        git(folder / name, "remote", "set-url", "origin", "../hub.git")


class Finding(NamedTuple):
    path: str
    project: str | None
    changes: dict


def finding(token):
    return f"Service {token} has its logs in bucket {token[2:]}."


@contextmanager
def unless_refused(*codes):
    try:
        yield
    except GitmemError as error:
        if error.code not in codes:
            raise


def tokens_in(files):
    return set(TOKEN.findall(" ".join(files.values())))


class Simulation:
    def __init__(self, world, tally):
        self.tally = tally
        self.folder = Path(tempfile.mkdtemp(dir=world.parent))
        shutil.copytree(world, self.folder, dirs_exist_ok=True)
        replicas = range(len(list(world.glob("*/gitmem.yaml"))))
        self.clocks = [FakeClock() for _ in replicas]
        self.bases = [self._open(at) for at in replicas]
        self.fetched = [kb.head for kb in self.bases]
        self.numbers = itertools.count()
        self.had = [set() for _ in replicas]
        self.removed = {}
        """For each removed token: its path, and all that the remover had before them."""
        self.edits = []
        """For each change to a page: its token, the page's path, and the tokens that it held."""
        self.origins = {}
        self.once, self.notes, self.signals = set(), set(), set()
        self.retries, self.tokens_at = [], {}
        self.erased, self.undeleted = set(), set()
        self.deleted = []
        self.findings = {}
        """For each remembered token: its page, and each change of status with those before it."""

    @rule(at=MACHINE, name="abc")
    def write(self, at, name):
        kb, path = self.bases[at], f"pages/{name}.md"
        self._show_all(at)
        self._remove(at, path, saved(kb).get(path, ""))
        token = self._edit(at, path)
        kb.memoize(path, f"Written anew {token}.\n", replace=True)
        assert path in hits(kb, token, status="any")

    @rule(at=MACHINE, which=CHOICE, line=CHOICE, replaces=EITHER)
    def hand_edit(self, at, which, line, replaces):
        if path := self._page(at, which):
            lines = on_disk(self.bases[at], path).splitlines(keepends=True)
            body = lines.index("---\n", 1) + 1 if lines[0] == "---\n" else 0
            start = body + line % (len(lines) - body + 1)
            self._remove(at, path, "".join(lines[start : start + replaces]))
            lines[start : start + replaces] = [f"By hand {self._edit(at, path)}.\n"]
            save(self.bases[at], path, "".join(lines))

    @rule(at=MACHINE, which=CHOICE)
    def append(self, at, which):
        if path := self._page(at, which):
            self.bases[at].append(path, f"Appended {self._edit(at, path)}.")

    @rule(at=MACHINE, which=CHOICE, by_hand=EITHER)
    def rename(self, at, which, by_hand):
        kb = self.bases[at]
        if path := self._page(at, which):
            new = f"pages/moved-{next(self.numbers)}.md"
            self.origins[new] = self._origin(path)
            self.edits.append((new, path, set(TOKEN.findall(on_disk(kb, path)))))
            (kb.root / path).rename(kb.root / new) if by_hand else kb.mv(path, new)

    @rule(at=MACHINE, which=CHOICE, by_hand=EITHER)
    def delete(self, at, which, by_hand):
        kb = self.bases[at]
        if not by_hand:
            self._show_all(at)
        if path := self._page(at, which):
            self._remove(at, path, on_disk(kb, path))
            self.deleted.append(path)
            (kb.root / path).unlink() if by_hand else kb.rm(path)

    @rule(at=MACHINE, which=CHOICE)
    def undelete(self, at, which):
        kb = self.bases[at]
        self._show_all(at)
        gone = [path for path in self.deleted if path not in saved(kb)]
        if gone:
            path = gone[which % len(gone)]
            with unless_refused(Code.NOT_FOUND, Code.ALREADY_EXISTS):
                kb.restore(path)
                tokens = set(TOKEN.findall(on_disk(kb, path)))
                self.undeleted |= tokens
                self.edits.append((f"restored-{next(self.numbers)}", path, tokens))

    @rule(at=MACHINE, which=CHOICE)
    def supersede(self, at, which):
        if path := self._page(at, which):
            token = self._token(at)
            self.bases[at].memoize(f"later/{token[2:]}.md", token, supersedes=path)

    @rule(at=MACHINE, which=CHOICE)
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
        if found and len(self.erased) < 3:
            token, path = found[which % len(found)]
            self.erased.add(token)
            if path.startswith("later/"):
                kb.erase(path, yes=True)
            else:
                kb.erase(text=token, yes=True)
            self.fetch(at)

    @rule(at=MACHINE, path=LISTS, by_hand=EITHER)
    def add_entry(self, at, path, by_hand):
        kb, token = self.bases[at], self._token(at, self.once)
        if by_hand:
            (kb.root / path).parent.mkdir(exist_ok=True)
            with open(kb.root / path, "a") as file:
                file.write(f"- {token}\n")
        else:
            self._retriable(at, lambda kb: kb.append(path, f"- {token}", key=token[2:]))

    @rule(at=MACHINE)
    def journal(self, at):
        token = self._token(at, self.once)
        self._retriable(at, lambda kb: kb.journal.add(f"Did {token}.", key=token[2:]))

    @rule(at=MACHINE, subject="ab")
    def fact(self, at, subject):
        token = self._token(at, self.once)
        self.bases[at].fact.set("infra", subject, f"key{token[2:]}", token)

    @rule(at=MACHINE, author=["ada", "bo"])
    def note(self, at, author):
        token = self._token(at, self.notes)
        self.bases[at].note(f"Always check {token}.", title=f"Note {token[2:]}", author=author)

    @rule(at=MACHINE)
    def consolidate(self, at):
        self.bases[at].consolidate(force=True)

    @rule(at=MACHINE, text=LESSONS)
    def signal(self, at, text):
        key = str(next(self.numbers))
        self.signals.add((text, key))
        self._retriable(at, lambda kb: kb.lessons.signal(text, key=key))

    @rule(at=MACHINE)
    def fold(self, at):
        self.bases[at].lessons.fold()

    @rule(at=MACHINE, project=[None, "example.invalid/app"], agent=EITHER)
    def remember(self, at, project, agent):
        token, kb = self._token(at), self.bases[at]
        caller = kb.acting_as("agent:ada") if agent else kb
        path = caller.remember(finding(token), project=project).path
        assert not caller.remember(finding(token), project=project).changed
        self.findings[token] = Finding(path, project, {})

    @rule(at=MACHINE, which=CHOICE, by_text=EITHER)
    def forget(self, at, which, by_text):
        if token := self._finding(at, which, "active"):
            path, project, _ = self.findings[token]
            message = self._status_change(at, token, "retracted")
            what = finding(token) if by_text else path
            assert self.bases[at].forget(what, project=project, message=message).path == path
            assert path not in hits(self.bases[at], token, project=project)

    @rule(at=MACHINE, which=CHOICE)
    def restore(self, at, which):
        if token := self._finding(at, which, "retracted"):
            path, project, _ = self.findings[token]
            self.bases[at].restore(path, message=self._status_change(at, token, "active"))
            assert path in hits(self.bases[at], token, project=project)

    @rule(at=MACHINE, which=CHOICE)
    def say_what_was_forgotten(self, at, which):
        if token := self._finding(at, which, "retracted"):
            agent = self.bases[at].acting_as("agent:ada")
            project = self.findings[token].project or "example.invalid/app"
            with unless_refused(Code.FORBIDDEN):
                assert not agent.remember(finding(token), project=project).changed

    @rule(at=MACHINE)
    def set_a_rule(self, at):
        token = self._token(at)
        self.bases[at].remember(f"The default branch is {token}.", rule=True)
        assert len(self._rules_given(self.bases[at])) == 1

    @rule(at=MACHINE, which=CHOICE)
    def forget_a_fact(self, at, which):
        if facts := self.bases[at].fact.ls().facts:
            fact = facts[which % len(facts)]
            assert self.bases[at].forget(f"{fact.subject} {fact.predicate} {fact.value}").changed

    @rule(at=MACHINE)
    def import_a_page(self, at):
        token = self._token(at, self.once)
        file = self.folder / "outside" / f"{token[2:]}.md"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"# Page {token[2:]}\n\nImported {token}.\n")
        self._retriable(at, lambda kb: kb.import_(file, into="imported"))

    @rule(at=MACHINE, paths=list(itertools.product(LISTS, repeat=3)))
    def write_together(self, at, paths):
        """A group commit, with a write in it that is refused."""
        kb = self.bases[at]
        writes = [partial(kb.append, path, f"- {self._token(at, self.once)}") for path in paths]
        writes.insert(1, partial(kb.memoize, "MEMORY.md", "Taken.", if_version="0" * 40))
        failed = [isinstance(reply, GitmemError) for reply in together(kb, writes)]
        assert failed == [place == 1 for place in range(len(writes))]

    @rule(at=MACHINE, which=CHOICE)
    def retry_elsewhere(self, at, which):
        if self.retries:
            self.retries[-1 - which % len(self.retries)](self.bases[at])

    @rule(at=MACHINE)
    def commit(self, at):
        assert self.bases[at].commit().held == []

    @rule(at=MACHINE)
    def fetch(self, at):
        self.fetched[at] = fetch(self.bases[at])

    @rule(at=MACHINE)
    def merge(self, at):
        store(self.bases[at]).syncer.merge(self.fetched[at])

    @rule(at=MACHINE)
    def push(self, at):
        if push(self.bases[at], self.fetched[at]):
            self.fetched[at] = self.bases[at].head

    @rule(at=MACHINE)
    def push_and_lose_the_reply(self, at):
        self.merge(at)
        syncer = store(self.bases[at]).syncer
        Unsent(store(self.bases[at]).replica, syncer.upstream).note_offer(self.bases[at].head)
        with closing(syncer.remote()) as remote:
            remote.push("main", self.fetched[at], self.bases[at].head)

    @rule(weight=4, order=SOME_MACHINES)
    def sync(self, order):
        for at in order:
            self.fetched[at] = self.bases[at].sync().head

    @rule(at=MACHINE)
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

    @rule(at=MACHINE, hours=[-30, -1, 1, 30])
    def skew_the_clock(self, at, hours):
        self.clocks[at].advance(hours=hours)

    @rule(at=MACHINE, loses_caches=EITHER)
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

    def no_replica_loses_a_token(self):
        self.tally["operations"] += 1
        for kb, had in zip(self.bases, self.had, strict=True):
            if (head := kb.head) not in self.tokens_at:
                self.tokens_at[head] = tokens_in(committed(kb))
            present = self.tokens_at[head] | tokens_in(saved(kb))
            assert had - present - self.removed.keys() - self.erased == set()
            had |= present

    def teardown(self):
        with closing(self):
            self.check_the_end()

    def close(self):
        for kb in self.bases:
            kb.close()
        shutil.rmtree(self.folder)

    def check_the_end(self):
        self.tally["runs"] += 1
        for at in range(len(self.bases)):
            self.consolidate(at)
            self.fold(at)
        settle(*self.bases)
        first, files = self.bases[0], committed(self.bases[0])
        self.tally["tokens"] += len(set.union(*self.had))
        self.tally["erasures"] += len(self.erased)
        assert set.union(*self.had) - tokens_in(files) - self.removed.keys() <= self.erased
        for place in (
            [self.folder / "hub.git", *(kb.root for kb in self.bases)] if self.erased else ()
        ):
            assert self.erased.isdisjoint(TOKEN.findall(every_object(place))), place
        back = (tokens_in(files) & self.removed.keys()) - self.undeleted
        assert not [token for token in back if not self._is_contested(token)]
        self._check_findings(files)
        self._check_each_took_effect_once(files)
        head, query = first.head, "written appended hand line always"
        answers = [kb.search(query, limit=50).hits for kb in self._at_one_time()]
        first.reindex()
        assert answers == [first.search(query, limit=50).hits] * len(self.bases)
        assert len({tuple(self._rules_given(kb)) for kb in self.bases}) == 1
        for kb in self.bases:
            assert (kb.sync().head, saved(kb)) == (head, files)
            assert_clean(kb.root)

    def _check_each_took_effect_once(self, files):
        clashing = {path.split("/")[0] for path in files if ".conflict-" in path}
        assert clashing <= {"pages", "later"}
        counts = Counter()
        for path, text in files.items():
            # A forgotten fact's page has it in words, and as the line to put back.
            found = TOKEN.findall(text)
            counts.update(set(found) if "/forgotten/" in path else found)
        wrong = {token: counts[token] for token in self.once if counts[token] != 1}
        assert not wrong, wrong
        for token in self.notes:
            places = Counter(
                "personal" if path.startswith("knowledge/agents/") else path.split("/")[0]
                for path, text in files.items()
                for _ in range(text.count(f"check {token}"))
            )
            assert places == {"knowledge": 1, "notes": 1, "notes.md": 1, "personal": 1}
        assert not [path for path in files if "/inbox/" in path or "/pending/" in path]
        lessons = self.bases[0].lessons.ls().lessons
        evidence = [(one.text, one.evidence) for one in lessons if not TOKEN.search(one.text)]
        assert sorted(evidence) == sorted(Counter(text for text, _ in self.signals).items())

    def _check_findings(self, files):
        for token, (path, project, changes) in self.findings.items():
            assert [other for other, text in files.items() if token in text] == [path]
            # Those that no later change knew of. If they disagree, either may hold.
            known = {message for _, before in changes.values() for message in before}
            last = {status for message, (status, _) in changes.items() if message not in known}
            status = self.bases[0].get(path).status
            assert status in (last or {"active"}), (token, changes)
            assert (path in hits(self.bases[0], token, project=project)) == (status == "active")

    def _finding(self, at, which, status):
        """The token of a finding that has this status here."""
        pages = {page.path for page in self.bases[at].ls(status=status).pages}
        tokens = [token for token, one in self.findings.items() if one.path in pages]
        return tokens[which % len(tokens)] if tokens else None

    def _status_change(self, at, token, status):
        """Gives the commit's message, by which history shows who knew of the change."""
        changes = self.findings[token].changes
        message = f"Change {next(self.numbers)}"
        log = git(self.bases[at].root, "log", "--format=%s", "--grep=^Change ").splitlines()
        changes[message] = (status, changes.keys() & log)
        return message

    def _rules_given(self, kb):
        return re.findall(r"default branch is (zq\d+x)", kb.context(agent="ada").context)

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
