"""A real repository with an index, and no working copy, for the tests of index and recall."""

from dataclasses import dataclass
from datetime import UTC, datetime

from gitmem.config.settings import Settings
from gitmem.git.commits import Author
from gitmem.git.repository import Repository
from gitmem.index.index import Index
from gitmem.model.changes import Entry
from gitmem.model.frontmatter import compose
from gitmem.recall.corpus import Corpus, RepoView
from gitmem.recall.filters import Filters
from gitmem.recall.search import search

NOW = datetime(2026, 6, 10, 12, tzinfo=UTC)


def page(body="", **meta):
    return compose(meta, body)


@dataclass(frozen=True)
class Reader:
    """May read all but one folder."""

    barred: str = "secret/"

    def can_read(self, path):
        return not path.startswith(self.barred)

    def source_of(self, path):
        return path.partition("/")[0][1:] if path.startswith("@") else "shared"


class Indexed:
    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.repository = Repository.create(root)
        self.folder = root / ".git" / "index-folder"
        self.index = Index(self.folder, self.repository)
        self.head = None

    def commit(self, files):
        """Text, bytes or an `Entry` by path, or `None` to delete."""
        entries = {path: self._entry(data) for path, data in files.items()}
        tree = self.repository.edit(self.head, entries)
        signature = Author("Test", "test@example.invalid", NOW)
        self.head = self.repository.add_commit(tree, [self.head] * bool(self.head), signature, "m")
        self.repository.objects.flush()
        return self

    def reopen(self):
        """As a new process would."""
        self.index = Index(self.folder, self.repository)

    def repo(self, prefix="", edits=None):
        return RepoView(self.index.view(self.head, edits), prefix, Reader())

    def corpus(self, *others, now=NOW, edits=None, **settings):
        return Corpus([self.repo(edits=edits), *others], now, Settings(settings))

    def search(self, query, limit=10, **filters):
        return search(self.corpus(), query, limit=limit, filters=Filters(**filters), explain=True)

    def found(self, query, **options):
        return [hit.path for hit in self.search(query, **options).hits]

    def _entry(self, data):
        if data is None or isinstance(data, Entry):
            return data
        return Entry(self.repository.add_blob(data.encode() if isinstance(data, str) else data))


def stubs_and_kiln(count=3000):
    """One page about deploying with Kiln, among generated stubs that share the query's words."""
    topics = ("latency", "billing", "signups", "errors", "storage", "kiln", "deployments")
    files = {
        f"generated/dashboard-{n}.md": page(
            f"Generated dashboard {n} for {topics[n % 7]}. Dashboards are deployed nightly. "
            + "No lessons learned are recorded for this dashboard. " * (n % 2),
            title=f"Dashboard {n}: {topics[n % 7] if n % 7 < 5 else 'overview'}",
        )
        for n in range(count)
    }
    body = "Build the bundle once, push it to staging, then promote the same bundle.\n"
    return files | {"patterns/kiln.md": page(body, title="Kiln Deployment Pattern")}


KILN_QUESTION = "what lessons were learned about deploying dashboards with kiln?"
