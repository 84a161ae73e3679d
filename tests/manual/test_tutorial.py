"""The tutorial and the README say only what is so."""

import re
import subprocess
import sys
from pathlib import Path

from gitmem import KnowledgeBase
from gitmem.model.markdown import headings, mask_code
from tests.programs import require

PROJECT = Path(__file__).parents[2]


def blocks(file, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / file).read_text(), re.M | re.S)


def test_the_tutorial_runs_as_written(tmp_path):
    require("git")
    steps = re.findall(
        r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks("docs/tutorial.md", "console")), re.M
    )
    script = "".join(f"{command}\necho '<step>'\n" for command, _ in steps)
    done = subprocess.run(
        [require("bash"), "-ec", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for (command, shown), printed in zip(steps, done.stdout.split("<step>"), strict=False):
        assert [line for line in shown.splitlines() if line not in printed] == [], (
            command,
            printed,
        )


def test_the_readmes_python_runs_on_the_sample_base(tmp_path):
    with KnowledgeBase.init(tmp_path / "my-kb", from_=PROJECT / "sample-kb") as kb:
        assert kb.search("how do we deploy?").hits[0].path == "runbooks/deploy.md"
    (example,) = blocks("README.md", "python")
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert printed == "Warm the cache before the morning peak.\n"


def test_every_page_is_listed_and_every_link_leads_somewhere():
    pages = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
    assert [
        page.name for page in pages[1:] if f"docs/{page.name}" not in pages[0].read_text()
    ] == []
    for page in pages:
        for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", mask_code(page.read_text())):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                titles = (re.sub(r"[^\w -]", "", h.text) for h in headings(target.read_text()))
                assert anchor in [t.lower().replace(" ", "-") for t in titles], (page.name, anchor)
