"""The rows on writing and syncing."""

from gitmem import KnowledgeBase
from gitmem.model.limits import PAGE_BYTES
from tests.benchmarks.speed.bench import git
from tests.benchmarks.speed.figures import Line
from tests.benchmarks.speed.pages import chinese, distinct_words, write_pages

_COMMIT = """commit refs/heads/main
committer Other <other@example.com> now
data 4
Add
from refs/heads/main^0
M 100644 inline other/{name}.md
data {size}
{text}
"""


def write(bench):
    yield beside_git(bench, bench.vault(), "Memoize, then find it, warm", 1)


def write_large(bench):
    work = f"Memoize, then find it, at {bench.count(100_000):,} pages"
    yield beside_git(bench, bench.generated(100_000)[0], work, 0.5)


def sync(bench):
    """Each side has a bare hub of its own, in a folder."""
    base, twin = bench.vault(), bench.twin(bench.vault())
    hubs = [bench.empty("hub"), bench.empty("hub-git")]
    for folder, hub in zip((base, twin), hubs, strict=True):
        git(folder, "clone", "-q", "--bare", ".", hub)
    git(twin, "remote", "set-url", "origin", hubs[1])

    def pull_and_push(_):
        git(twin, "pull", "-q", "--no-rebase", "--no-edit")
        git(twin, "push", "-q")

    def nothing():
        return 0

    def one_each_way():
        name, text = new_page(bench)
        kb.memoize(f"bench/{name}", text)
        _commit(twin, name, text)
        for hub in hubs:
            stream = _COMMIT.format(name=name, size=len(text), text=text)
            git(hub, "fast-import", "--quiet", "--date-format=now", text=stream)
        return 1

    def ours(expected):
        assert kb.sync().pulled == expected

    with KnowledgeBase.open(base) as kb:
        kb.remote(hubs[0])
        try:
            for prepare, what in ((nothing, "nothing to do"), (one_each_way, "a page each way")):
                mine, theirs = bench.race(20, prepare, ours, pull_and_push, warm_up=4)
                yield Line(f"`sync`, {what}, warm", mine, "`git pull`, `git push`", theirs, 2)
        finally:
            kb.remote(unset=True)


def large_page(bench):
    """Closing the base is what stores the page in the index."""
    lines, size = [], 0
    while size < max(bench.count(PAGE_BYTES) - 1000, 100):
        lines.append(bench.prose.sentence() + "\n" * (1 + (len(lines) % 5 == 0)))
        size += len(lines[-1])

    def timed(text):
        name = bench.prose.name()
        with KnowledgeBase.init(bench.empty("large-page")) as kb:
            found = bench.watch.time(memoizer(kb), (name, f"{text}\n{name}"))
            return found, found + bench.watch.time(kb.close)

    work = f"Memoize a page of {size / 2**20:.2g} MiB"
    english = timed("".join(lines))
    yield Line(f"{work}, then find it", english[0])
    for kind, make in (("Chinese", chinese), ("distinct words", distinct_words)):
        found, stored = timed(make(size))
        yield Line(f"{work} of {kind}, then find it", found, "English prose", english[0], 3)
        yield Line("The same, then store it in the index", stored, "English prose", english[1])


def large_merge(bench):
    """Each machine rewrites one line in twenty, and never the other's."""
    lines = [bench.prose.sentence() + "\n" for _ in range(20 * bench.count(1_000))]
    folder = bench.empty("large-merge")
    git(folder, "init", "-q", "--bare", "-b", "main", "hub")
    with KnowledgeBase.init(folder / "a") as a:
        a.memoize("long", "".join(lines))
        a.remote(folder / "hub")
        a.sync()
        with KnowledgeBase.clone(folder / "hub", folder / "b") as b:
            for kb, turn in ((a, 0), (b, 10)):
                edited = (f"Line {n}.\n" if n % 20 == turn else x for n, x in enumerate(lines))
                kb.memoize("long", "".join(edited), replace=True)
            a.sync()
            seconds = bench.watch.time(b.sync)
            assert all(f"Line {n}.\n" in b.get("long").text for n in (0, 10))
    yield Line(f"`sync` that merges two edits of a {len(lines):,}-line page", seconds)


def new_page(bench):
    name = bench.prose.name()
    return name, bench.prose.page(name)


def memoizer(kb):
    """The first search after a write does the indexing, so it counts as part of the write."""

    def memoize(page):
        name, text = page
        path = kb.memoize(f"bench/{name}", text).path
        assert kb.search(name).hits[0].path == path

    return memoize


def beside_git(bench, base, work, most, rounds=50):
    twin = bench.twin(base)
    with KnowledgeBase.open(base) as kb:
        sides = memoizer(kb), lambda page: _commit(twin, *page)
        ours, theirs = bench.race(rounds, lambda: new_page(bench), *sides, warm_up=4)
    return Line(work, ours, "`git add`, `git commit`", theirs, most)


def _commit(folder, name, text):
    write_pages(folder, [(f"bench/{name}.md", text)])
    git(folder, "-c", "core.fsync=all", "add", f"bench/{name}.md")
    git(folder, "-c", "core.fsync=all", "commit", "-q", "-m", "Add a page")
