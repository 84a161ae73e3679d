"""One git repository, as the rest of gitmem sees it. Ids are 40-character strings."""

from __future__ import annotations

import dataclasses
import functools
import re
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dulwich.errors import NotGitRepository
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from gitmem import disk, system
from gitmem.errors import Code, GitmemError
from gitmem.git.commits import Author, Commit, format_commit, parse_commit
from gitmem.git.objects import BLOB, COMMIT, TAG, Objects
from gitmem.git.options import Options
from gitmem.git.refs import Refs
from gitmem.git.trees import FOLDER, Trees
from gitmem.model.changes import Change, Entry

UNFINISHED = ".gitmem-unfinished"
"""The folder in which a new repository is made."""
_REVISION = re.compile(r"(.+?)((?:[~^]\d{0,6})*)")


class Repository:
    """Safe to share between threads. Where a commit is asked for, `None` is the empty history."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._repo = _open(root)
        # Or dulwich complains at exit about the packs of a repository that was left open.
        weakref.finalize(self, self._repo.close)
        self.is_bare = self._repo.bare
        self.git_dir = Path(self._repo.controldir())
        self.common_dir = Path(self._repo.commondir())
        """Where objects and branches are: `git_dir`, except in a linked work tree."""
        self.objects = Objects(self._repo.object_store, self.common_dir / "objects", self.git_dir)
        self.trees = Trees(self.objects)
        self.refs = Refs(self._repo, self.git_dir, self.common_dir)
        self.options = Options(self._repo, self.common_dir / "config")
        self._shallow = (disk.read(self.common_dir / "shallow") or b"").decode().split()
        self.commit = functools.lru_cache(4096)(self._read_commit)

    @classmethod
    def create(cls, root: Path, branch: str = "main") -> Repository:
        """Made aside and moved in, so that a crash leaves no half of a repository."""
        aside = root / UNFINISHED
        system.remove_folder(aside, ignore_errors=True)
        Repo.init(aside, mkdir=True, default_branch=branch.encode()).close()
        for name in ("HEAD", "config", "refs", "objects", "."):
            disk.flush_path(aside / ".git" / name)
        system.patiently(lambda: (aside / ".git").rename(root / ".git"))
        aside.rmdir()
        disk.flush_path(root)
        return cls(root)

    def close(self) -> None:
        with self.objects.reading:
            self._repo.close()

    def forget_objects(self) -> None:
        """After objects were destroyed: a deleted pack stays readable for as long as it is open."""
        self.commit.cache_clear()
        with self.objects.reading:
            self._repo.object_store.close()

    def blob(self, name: str) -> bytes:
        return self.objects.get(name)[1]

    def has_commit(self, name: str) -> bool:
        found = self.objects.find(name)
        return found is not None and found[0] == COMMIT

    def tree_of(self, commit: str | None) -> str | None:
        return self.commit(commit).tree if commit else None

    def entry(self, commit: str | None, path: str) -> Entry | None:
        """The file, link or submodule at `path`."""
        found = self.trees.entry(self.tree_of(commit), path)
        return None if found is None or found.mode == FOLDER else found

    def read(self, commit: str | None, path: str) -> bytes | None:
        found = self.entry(commit, path)
        return self.blob(found.blob) if found and found.is_file else None

    def folder(self, commit: str | None, path: str) -> str | None:
        """The id of the tree at `path`."""
        found = self.trees.entry(self.tree_of(commit), path)
        return found.blob if found and found.mode == FOLDER else None

    def files(self, commit: str | None, folder: str = "") -> dict[str, Entry]:
        """Everything at any depth below `folder`, by its path from the root, in no order."""
        changes = self.trees.diff(None, self.folder(commit, folder), folder and folder + "/")
        return {change.path: change.new for change in changes if change.new}

    def diff(self, old: str | None, new: str | None) -> list[Change]:
        """What differs between two commits, sorted by path."""
        return self.diff_trees(self.tree_of(old), self.tree_of(new))

    def diff_trees(self, old: str | None, new: str | None) -> list[Change]:
        return sorted(self.trees.diff(old, new), key=lambda change: change.path)

    def add_blob(self, data: bytes) -> str:
        return self.objects.add(BLOB, data)

    def add_commit(
        self,
        tree: str,
        parents: Sequence[str],
        author: Author,
        message: str,
        trailers: Iterable[tuple[str, str]] = (),
        *,
        may_sign: bool = True,
    ) -> str:
        """Signed if git would sign it. Like every object, it lasts only after `objects.flush()`."""
        signer = None
        if may_sign and (config := self.options.effective()).flag("commit.gpgSign"):
            from gitmem.git.signing import Signer

            signer = Signer(config, self.root, author)
        content = format_commit(tree, parents, author, message, trailers, signer)
        return self.objects.add(COMMIT, content)

    def edit(self, commit: str | None, files: Mapping[str, Entry | None]) -> str:
        """The id of the commit's tree with these files set or removed."""
        return self.trees.edit(self.tree_of(commit), files)

    def resolve(self, revision: str, head: str | None) -> str | None:
        """The commit that an id, its start, a branch or a tag names, with any `~N` and `^N`."""
        match = _REVISION.fullmatch(revision)
        if not match:
            return None
        found = head if match[1] in ("HEAD", "@") else self._peel(self._named(match[1]))
        for step, count in re.findall(r"([~^])(\d*)", match[2]):
            number = int(count or 1)
            for parent in [0] * number if step == "~" else [number - 1] * bool(number):
                parents = self.commit(found).parents if found else ()
                found = parents[parent] if parent < len(parents) else None
        return found

    def _named(self, name: str) -> str | None:
        for prefix in ("refs/tags/", "refs/heads/", "refs/remotes/"):
            if found := self.refs.read(prefix + name):
                return found
        if not re.fullmatch(r"[0-9a-f]{4,40}", name):
            return None
        if len(name) == 40:
            return name
        with self.objects.reading:
            self.objects.close_packs_soon()
            alike = {found.decode() for found in self._repo.object_store.iter_prefix(name.encode())}
        commits = [found for found in alike if self.has_commit(found)]
        return commits[0] if len(commits) == 1 else None

    def _peel(self, name: str | None) -> str | None:
        while name and (found := self.objects.find(name)):
            if found[0] != TAG:
                return name if found[0] == COMMIT else None
            name = found[1][len("object ") :][:40].decode()
        return None

    def _read_commit(self, name: str) -> Commit:
        commit = parse_commit(name, self.objects.get(name)[1])
        return dataclasses.replace(commit, parents=()) if name in self._shallow else commit


def _open(root: Path) -> Repo:
    try:
        repo = Repo(root)
    except NotGitRepository:
        raise GitmemError(
            Code.NOT_A_BASE, f"{root} is not a git repository", "run `gitmem init` there"
        ) from None
    except (UnsupportedExtension, UnsupportedVersion) as error:
        raise _unsupported(root, f"a git extension that gitmem does not know ({error})") from None
    except ValueError as error:
        message = f"the git configuration of {root} cannot be read: {error}"
        raise GitmemError(Code.CORRUPT_REPOSITORY, message, "mend .git/config") from None
    if repo.object_format.name != "sha1":
        raise _unsupported(root, "SHA-256 object ids")
    if (Path(repo.commondir()) / "reftable").is_dir():
        raise _unsupported(root, "the reftable format")
    return repo


def _unsupported(root: Path, what: str) -> GitmemError:
    return GitmemError(
        Code.UNSUPPORTED_FORMAT,
        f"the repository in {root} uses {what}; nothing was changed",
        "make a new base from its pages with `gitmem init NEW --from FOLDER`",
    )
