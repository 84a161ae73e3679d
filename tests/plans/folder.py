"""A tree held in a dict, for testing plans, and notes to put in it."""

from datetime import UTC, datetime

from gitmem.config.settings import Settings
from gitmem.features.inbox.consolidation import plan_consolidation
from gitmem.features.inbox.notes import plan_note
from gitmem.model.page import parse_page
from gitmem.model.paths import is_under

NOW = datetime(2026, 6, 7, 10, 0, tzinfo=UTC)


class Folder(dict):
    def read(self, path):
        data = self.get(path)
        return data.encode() if isinstance(data, str) else data

    def paths(self, folder=""):
        return sorted(path for path in self if is_under(path, folder))

    def text(self, path):
        return self.read(path).decode()

    def page(self, path):
        return parse_page(path, self.read(path))

    def apply(self, plan):
        """Make a plan's changes, and return its report, or else the paths that it changed."""
        change, report = plan if isinstance(plan, tuple) else (plan, list(plan.files))
        for path, data in change.files.items():
            if data is None:
                del self[path]
            else:
                self[path] = data
        return report

    def note(self, text, agent="ada", now=NOW, trust="agent", **options):
        self.notes = getattr(self, "notes", 0) + 1
        when = now.replace(minute=self.notes // 60 % 60, second=self.notes % 60)
        return self.apply(plan_note(text, options, agent, trust, when, nonce=str(self.notes)))[0]

    def consolidate(self, settings=None, force=True, **options):
        return self.apply(plan_consolidation(self, Settings(settings), force=force, **options))
