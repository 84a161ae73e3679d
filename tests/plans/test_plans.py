from datetime import date

from gitmem.features.today import active_projects, due_rows
from tests.plans.folder import Folder

ROADMAP = """# Roadmap

- 2026-06-01 [notify]: outside any timeline

### 2026-06-20: Lisbon trip

**Preparation Timeline:**
- 2026-06-13 [notify]: book hotel
- completed 2026-06-02: 2026-06-01 [check]: passport
- 2026-06-14 [today]: not yet
- 2026-02-30 [today]: no such day

**Agent Notes:**
- 2026-06-01 [check]: only a note

### Launch
**preparation timeline**:

* 2026-06-10 [Schedule] rehearsal
```
- 2026-06-01 [check]: an example
```
"""


def test_due_and_overdue_rows_come_with_their_goal():
    folder = Folder({"plans/roadmap.md": ROADMAP.replace("\n", "\r\n").encode("utf-16")})
    rows = due_rows(folder, date(2026, 6, 13))
    assert [(row.date, row.tag, row.text, row.goal, row.overdue) for row in rows] == [
        ("2026-06-10", "schedule", "rehearsal", "Launch", True),
        ("2026-06-13", "notify", "book hotel", "2026-06-20: Lisbon trip", False),
    ]
    assert due_rows(Folder(), date(2026, 6, 13)) == []


def test_a_project_is_active_unless_archived():
    folder = Folder()
    for name, state in (("a", ""), ("b", "paused"), ("c", "Archived")):
        folder[f"plans/projects/{name}.md"] = (
            f"---\ntype: project\nstate: {state}\n---\n# P {name}\n"
        )
    assert [project.title for project in active_projects(folder)] == ["P a", "P b"]
