"""Looking for what was erased, in every byte that a machine has."""

import os
import subprocess
from contextlib import suppress


def traces(folder, *words):
    """The files under a folder, and its repositories' objects unpacked, that hold any word."""
    needles = [w.lower().encode(form) for w in words for form in ("utf-8", "utf-16-le")]

    def holds(data):
        return any(needle in data.lower() for needle in needles)

    found = []
    for place, folders, names in os.walk(folder):
        paths = [os.path.join(place, name) for name in (*folders, *names)]
        found += [path for path in paths if holds(os.fsencode(os.path.relpath(path, folder)))]
        for path in filter(os.path.isfile, paths):
            # SQLite removes its side files whenever the last connection closes.
            with suppress(FileNotFoundError), open(path, "rb") as file:
                found += [path] if holds(file.read()) else []
        if "HEAD" in names and "objects" in folders:
            command = ["git", f"--git-dir={place}", "cat-file", "--batch", "--batch-all-objects"]
            unpacked = subprocess.run(command, capture_output=True, check=True).stdout
            found += [f"an object in {place}"] if holds(unpacked) else []
    return found
