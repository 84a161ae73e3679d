"""`gitmem erase` beside `git filter-repo`, on copies of one repository, by CPU time.

    python -m tests.benchmarks.erasing [COMMITS [FOLDER]]

Each commit edits one of 2,000 pages in 20 folders, or adds it. The text is in the second commit and
in every fiftieth, so both programs rewrite all of history. Both also repack and drop the old
objects. The time counts their child processes. FOLDER keeps the repository for the next run.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PAGES = 2000
TEXT = "Zorblax Corp"
PAGE = "topic-1/page-1.md"


def make_history(folder, commits, env):
    chance = random.Random(1)
    words = ["".join(chance.choices("aeioubcdfglmnprst", k=6)) for _ in range(5000)]
    pages = {}
    stream = []
    for number in range(commits):
        page = number if number < PAGES else chance.randrange(1, PAGES)
        path = f"topic-{page % 20}/page-{page}.md" if page else "gitmem.yaml"
        line = " ".join(chance.choices(words, k=30 if path in pages else 150))
        if number % 50 == 1:
            line += f" with {TEXT}"
        pages[path] = pages.get(path, f"# Page {page}\n") + f"\n{line}.\n"
        data = pages[path] if page else "format: 1\n"
        message = f"Edit {path}\n\nGitmem-Actor: operator\nGitmem-Action: edit\n"
        stream += [
            "commit refs/heads/main",
            f"committer Ann <ann@example.com> {1_700_000_000 + number} +0000",
            f"data {len(message)}\n{message}M 100644 inline {path}\ndata {len(data)}\n{data}",
        ]
    subprocess.run(["git", "init", "--quiet", "-b", "main", folder], env=env, check=True)
    given = "\n".join(stream).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=given, env=env, check=True)
    for command in (["reset", "--hard", "--quiet"], ["repack", "-adfq"]):
        subprocess.run(["git", *command], cwd=folder, env=env, check=True)


def cpu_seconds(command, origin, copy, env):
    shutil.copytree(origin, copy)
    gitmem = [sys.executable, "-m", "gitmem"]
    subprocess.run([*gitmem, "commit"], cwd=copy, env=env, check=True, capture_output=True)
    before = os.times()
    subprocess.run(command, cwd=copy, env=env, check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def holds(copy, needle):
    command = ["git", "cat-file", "--batch", "--batch-all-objects"]
    return needle.encode() in subprocess.run(command, cwd=copy, capture_output=True).stdout


def main(commits="10000", kept=None):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        env = {"PATH": os.environ["PATH"], "HOME": temporary, "GIT_CONFIG_NOSYSTEM": "1"}
        origin = Path(kept or folder) / f"origin-{commits}"
        if not origin.exists():
            make_history(origin, int(commits), env)
        rules = folder / "rules"
        rules.write_text(f"regex:(?i){TEXT}==>erased\n")
        ours = [sys.executable, "-m", "gitmem", "erase", "--yes"]
        theirs = [sys.executable, "-m", "git_filter_repo", "--force"]
        cases = {
            "text": (
                [*ours, "--text", TEXT],
                [*theirs, "--replace-text", rules, "--replace-message", rules],
                TEXT,
            ),
            "page": ([*ours, PAGE], [*theirs, "--invert-paths", "--path", PAGE], "# Page 1\n"),
        }
        for name, (*commands, needle) in cases.items():
            seconds = []
            for number, command in enumerate(commands):
                copy = folder / f"{name}-{number}"
                seconds.append(cpu_seconds(command, origin, copy, env))
                assert not holds(copy, needle), command
            ratio = seconds[0] / seconds[1]
            print(
                f"{name}: gitmem {seconds[0]:.1f} s, filter-repo {seconds[1]:.1f} s, {ratio:.2f}x"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
