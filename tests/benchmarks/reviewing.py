"""What `review` lists on a folder of pages taken as an agent's, and what that costs.

    python -m tests.benchmarks.reviewing FOLDER [--pages N]    # real pages: every item is printed
    python -m tests.benchmarks.reviewing --pages N             # made-up findings, for the cost

The cost is CPU time, beside that of indexing the same pages.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from gitmem import KnowledgeBase

FORMS = (
    "The {0} service listens on port {n}.",
    "Use {1} for caching in {0}. It was chosen after the {2} outage.",
    "Never deploy {0} before {1} has been migrated.",
    "The timeout of {0} is {n} seconds. Retries go through {1}.",
)


def real_pages(folder, most):
    files = sorted(folder.rglob("*.md"))
    # Neighbours are the most alike, so a run of them is a harder test than a sample.
    return {file.relative_to(folder): file.read_bytes() for file in files[:most]}


def made_up_pages(count):
    """One in a hundred repeats the subject of the one before it."""
    dice = random.Random(1)
    pages = {}
    for number in range(count):
        if number % 100 != 99:
            form = dice.choice(FORMS)
            names = ["".join(dice.choices("bcdfglmnprstaeiou", k=9)) for _ in range(3)]
        text = form.format(*names, n=dice.randrange(10, 9000))
        pages[Path(f"{number // 500}/{number}.md")] = text.encode()
    return pages


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--pages", type=int, default=1000)
    given = parser.parse_args()
    pages = real_pages(given.folder, given.pages) if given.folder else made_up_pages(given.pages)
    with tempfile.TemporaryDirectory() as root:
        for path, data in pages.items():
            file = Path(root, "agents/ada", path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        with KnowledgeBase.init(root) as kb:
            started = time.process_time()
            kb.reindex()
            indexed = time.process_time()
            found = kb.review()
            seconds = time.process_time() - indexed
    for item in found.items if given.folder else ():
        print(item.kind, item.paths, item.reason, sep="\n  ")
    print(f"{len(pages)} pages: {found.total} items", dict(Counter(i.kind for i in found.items)))
    print(f"review {seconds:.2f} s, indexing {indexed - started:.2f} s")


if __name__ == "__main__":
    main()
