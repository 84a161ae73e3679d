"""Importing a large ChatGPT export, beside merely parsing it with `json.load`.

    python -m tests.benchmarks.importing [MEGABYTES]

The export is made up. As in real ones, most of it is metadata and tools' output.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.importing.samples import SECONDS

TURNS = 8


def conversation(number, words, chance):
    def text(length):
        return " ".join(chance.choices(words, k=length))

    mapping = {}
    last = None
    for step in range(3 * TURNS):
        role, length = (("user", 30), ("tool", 800), ("assistant", 200))[step % 3]
        message = {
            "author": {"role": role},
            "create_time": SECONDS + 9000 * number + step,
            "content": {"content_type": "text", "parts": [text(length)]},
            "metadata": {f"key-{key}": None for key in range(40)},
        }
        mapping[str(step)] = {"parent": last, "message": message}
        last = str(step)
    return {"id": str(number), "title": text(4), "mapping": mapping, "current_node": last}


def write_export(path, size):
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(20_000)]
    count = 0
    with path.open("w") as file:
        while file.tell() < size:
            file.write(("," if count else "[") + json.dumps(conversation(count, words, chance)))
            count += 1
        file.write("]")
    return count


def measure(label, folder, *arguments):
    environment = {"PATH": os.defpath, "HOME": str(folder / "home")}
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{label}: {seconds:.0f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


def main(megabytes="500"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        export = folder / "conversations.json"
        print(write_export(export, int(megabytes) * 10**6), "conversations", flush=True)
        measure("json.load", folder, "-c", "import json, sys; json.load(open(sys.argv[1]))", export)
        measure("init", folder, "-m", "gitmem", "init", folder / "kb")
        command = ["-m", "gitmem", "-C", folder / "kb", "--user", "ann", "import", export]
        measure("import", folder, *command)


if __name__ == "__main__":
    main(*sys.argv[1:])
