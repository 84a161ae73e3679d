"""Real merges, beside `git merge-file` and what people then committed.

    python -m tests.benchmarks.merges FOLDER [--show]

FOLDER holds `merges.jsonl.xz`, each line with `id`, `base`, `ours`, `theirs` and `merged`. Results
are compared with all white space collapsed. `--show` prints how each of gitmem's clean results
that is not the people's differs from theirs.
"""

import argparse
import json
import lzma
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from gitmem.merge.files import merge_file
from gitmem.merge.unified import unified_diff

OUTCOMES = ("equal", "different", "conflict")


def read_cases(folder):
    with lzma.open(Path(folder) / "merges.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def with_gitmem(case):
    merged = merge_file("page.md", *(case[name].encode() for name in ("base", "ours", "theirs")))
    return None if merged is None else merged.decode()


def with_git(case):
    names = ("ours", "base", "theirs")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            Path(folder, name).write_bytes(case[name].encode())
        bare = {"PATH": os.environ["PATH"], "HOME": folder, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "merge-file", "--stdout", *names]
        done = subprocess.run(command, cwd=folder, env=bare, capture_output=True, check=False)
    return None if done.returncode else done.stdout.decode()


def outcome(case, merged):
    if merged is None:
        return "conflict"
    return "equal" if merged.split() == case["merged"].split() else "different"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args(arguments)
    cases = read_cases(options.folder)
    print(f"{len(cases)} pages".ljust(16), *(name.rjust(10) for name in (*OUTCOMES, "seconds")))
    for name, merge in (("git merge-file", with_git), ("gitmem", with_gitmem)):
        started = time.perf_counter()
        results = [merge(case) for case in cases]
        seconds = time.perf_counter() - started
        counts = Counter(map(outcome, cases, results))
        print(name.ljust(16), *(f"{counts[each]:10}" for each in OUTCOMES), f"{seconds:10.1f}")
    for case, merged in zip(cases, results, strict=True):
        if options.show and outcome(case, merged) == "different":
            print(unified_diff(case["merged"], merged, f"people/{case['id']}", "gitmem"))


if __name__ == "__main__":
    main()
