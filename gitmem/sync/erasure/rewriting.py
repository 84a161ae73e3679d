"""Making each commit again, with its authors, dates and parents, less what is erased."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

from gitmem.git.commits import Author
from gitmem.git.objects import COMMIT, TAG
from gitmem.model.changes import Entry, Progress, no_progress
from gitmem.model.erased_text import MARK
from gitmem.model.paths import decode_path, encode_path
from gitmem.sync.erasure import records
from gitmem.sync.erasure.past import Past
from gitmem.sync.erasure.removal import Removal

COMMIT_ID = re.compile(r"\b[0-9a-f]{40}\b")


class Rewrite:
    """It only adds objects. A commit that loses nothing, nor has an ancestor that does, stays."""

    def __init__(
        self,
        past: Past,
        removal: Removal,
        images: Mapping[str, str] | None = None,
        names: Mapping[str, str] | None = None,
        lookalikes: Collection[str] = (),
    ) -> None:
        """`images` and `names` are what some commits and paths are known to have become.

        `lookalikes` get a trailer, so that no hub takes them for erased commits.
        """
        self.past = past
        self.removal = removal
        self.images = dict(images or {})
        self._names = dict(names or {})
        self._taken = set(self._names.values())
        self._lookalikes = lookalikes
        self._repository = past.repository
        self._trees: dict[str, str] = {}

    def run(self, tips: Iterable[str], progress: Progress = no_progress) -> None:
        todo = self.past.walk(tips, self.images)
        for done, name in enumerate(todo, 1):
            self.images[name] = self._commit(name)
            progress("Rewriting history", done, len(todo))

    def image(self, name: str) -> str:
        """What a commit becomes, or an annotated tag."""
        kind, content = self._repository.objects.get(name)
        if kind == COMMIT:
            self.run([name])
            return self.images[name]
        if kind != TAG:
            return name
        headers, _, message = decode_path(content).partition("\n\n")
        target = headers[len("object ") :][:40]
        new_headers = self.removal.headers(headers).replace(target, self.image(target), 1)
        if new_headers == headers and self.removal.message(message) == message:
            return name
        unsigned = re.split(r"(?m)^-----BEGIN [A-Z ]+-----$", message)[0]
        tag = f"{new_headers}\n\n{self.removal.message(unsigned)}"
        return self._repository.objects.add(TAG, encode_path(tag))

    def _commit(self, name: str) -> str:
        old = self.past.commit(name)
        tree, is_about_erased = self._tree(name)
        parents = tuple(self.images[parent] for parent in old.parents)
        wording = self.past.wording(name)
        headers = self.removal.headers(wording.headers)
        message = self.removal.message(wording.message, is_about_erased=is_about_erased)
        message = COMMIT_ID.sub(lambda named: self.images.get(named[0], named[0]), message)
        if name in self._lookalikes:
            message += ("" if old.is_ours else "\n") + f"{records.REPLAYED}: true\n"
        image = name
        if (tree, parents, headers, message) != (old.tree, old.parents, *wording[:2]):
            top = "".join([f"tree {tree}\n", *(f"parent {each}\n" for each in parents), headers])
            if wording.is_signed:
                top += self._signature(name, f"{top}\n\n{message}")
            image = self._repository.objects.add(COMMIT, encode_path(f"{top}\n\n{message}"))
        self._trees[image] = tree
        return image

    def _tree(self, name: str) -> tuple[str, bool]:
        """The commit's new tree, and whether all that it touched was erased."""
        old = self.past.commit(name)
        changes = self.past.changes(name)
        files: dict[str, Entry | None] = {}
        erased = 0
        for path, before, after in changes:
            touched = after or before
            fate = self.removal.fate(path, touched) if touched else None
            if fate and fate.data is None:
                erased += 1
                after = None
            elif fate and fate.data is not None and after:
                after = after._replace(blob=self._repository.add_blob(fate.data))
            files[self._name(path)] = after
        is_about_erased = 0 < erased == len(changes) and len(old.parents) < 2
        old_base = self.past.commit(old.parents[0]).tree if old.parents else None
        new_base = self._tree_of(self.images[old.parents[0]]) if old.parents else None
        if new_base == old_base and files == {change.path: change.new for change in changes}:
            return old.tree, is_about_erased
        return self._repository.trees.edit(new_base, files), is_about_erased

    def _tree_of(self, image: str) -> str:
        return self._trees.get(image) or self.past.commit(image).tree

    def _name(self, path: str) -> str:
        if path not in self._names:
            name = self.removal.redactor.redact(path)
            # `Acme.md` and `acme.md` must stay two files.
            while name != path and name in self._taken:
                name = MARK.sub(r"\g<0>\g<0>", name, count=1)
            self._names[path] = name
            self._taken.add(name)
        return self._names[path]

    def _signature(self, name: str, commit: str) -> str:
        """The old signature no longer fits. Where git signs, this machine's key takes its place."""
        config = self._repository.options.effective()
        if not config.flag("commit.gpgSign"):
            return ""
        from gitmem.git.signing import Signer

        old = self.past.commit(name)
        signer = Signer(config, self._repository.root, Author(old.author, "", old.time))
        return "\ngpgsig " + signer.sign(encode_path(commit)).decode().replace("\n", "\n ")
