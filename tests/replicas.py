"""Looking inside bases, and taking a sync apart into its steps."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from gitmem import GitmemError
from tests.programs import assert_clean, git


def store(kb):
    return kb._session.base.shared


def committed(kb):
    """The text of every file in the current commit, by path."""
    repository = store(kb).repository
    files = repository.files(kb.head)
    return {path: repository.blob(entry.blob).decode() for path, entry in files.items()}


def saved(kb):
    """The text of every file in the folder, by path."""
    files, top = {}, str(kb.root)
    for place, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (f"{place}/{name}" for name in names):
            with open(path, encoding="utf-8", newline="") as file:
                files[path[len(top) + 1 :].replace(os.sep, "/")] = file.read()
    return files


def held(kb):
    return {problem.path: problem.code for problem in kb.status().held}


def flagged(kb):
    return {problem.path: problem.code for problem in kb.status().problems}


def fetch(kb):
    with closing(store(kb).syncer.remote()) as remote:
        return store(kb).syncer.fetch(remote)


def push(kb, theirs):
    with closing(store(kb).syncer.remote()) as remote:
        return store(kb).syncer.push(remote, theirs)


def pull(kb):
    """Fetch and merge, with no look at hand edits first, as the daemon may."""
    return store(kb).syncer.merge(fetch(kb))


def together(kb, writes):
    """Make the writes wait in this order, each on its thread, and then let them go at once.

    Gives what each returned, or the error that it raised.
    """
    replica, calls = store(kb).replica, []
    with ThreadPoolExecutor(len(writes)) as pool, replica.locked():
        for write in writes:
            calls.append(pool.submit(write))
            while len(replica._queue._line) < sum(not call.done() for call in calls):
                time.sleep(0.001)
    return [
        call.exception() if isinstance(call.exception(), GitmemError) else call.result()
        for call in calls
    ]


def settle(*bases):
    """Two rounds bring any number of machines to one commit."""
    for kb in (*bases, *bases):
        kb.sync()
    assert len({kb.head for kb in bases}) == 1


def assert_at_rest(kb):
    """Nothing is left to commit, to gitmem or to git."""
    head, done = kb.head, kb.commit()
    assert (done.commit, done.held) == (head, [])
    assert_clean(kb.root)


def commit_with_git(folder, files, message="Edit"):
    """Commit as a person with plain git. `None` deletes a file."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).unlink() if text is None else (folder / path).write_text(text)
    git(folder, "add", "--force", "--all", "--", *files)
    git(folder, "commit", "--no-verify", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def plain_clone(hub, name="plain"):
    git(hub.parent, "clone", hub, name)
    return hub.parent / name


def every_object(repository):
    """The content of all objects, reachable or not."""
    command = ("cat-file", "--batch", "--batch-all-objects")
    return git(repository, *command, errors="replace")
