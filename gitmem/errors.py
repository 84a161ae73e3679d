"""The one error type, and the stable codes that programs may branch on."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum


class Code(StrEnum):
    """An error's stable id, with its HTTP status and what it means."""

    status: int
    meaning: str

    def __new__(cls, value: str, status: int = 400, meaning: str = "") -> Code:
        member = str.__new__(cls, value)
        member._value_ = value
        member.status = status
        member.meaning = meaning
        return member

    USAGE = "usage", 400, "The command line could not be understood."
    INVALID_ARGUMENT = "invalid_argument", 400, "A value is empty, malformed or out of range."
    INVALID_PATH = "invalid_path", 400, "A path leaves the base, enters `.git` or is unsafe."
    INVALID_ENCODING = "invalid_encoding", 400, "Text is not UTF-8, nor UTF-16 with a BOM."
    INVALID_FRONTMATTER = "invalid_frontmatter", 400, "Frontmatter does not parse or breaks a rule."
    INVALID_SETTING = "invalid_setting", 400, "A setting is unknown or has a bad value."
    CONFLICT_MARKERS = "conflict_markers", 400, "A page holds git's conflict markers."
    SECRET_DETECTED = "secret_detected", 400, "Content looks like a key, token or password."
    PATH_IGNORED = "path_ignored", 400, "Git's ignore rules exclude the path."
    UNKNOWN_SECTION = "unknown_section", 400, "The page has no section with that heading."
    DISABLED = "disabled", 400, "The feature is turned off in the settings."
    MISSING_DEPENDENCY = "missing_dependency", 400, "An extra or a program is not installed."
    NO_REMOTE = "no_remote", 400, "No remote is set."
    UNAUTHORIZED = "unauthorized", 401, "The token is missing, unknown or revoked."
    FORBIDDEN = "forbidden", 403, "The caller may not do this."
    NOT_FOUND = "not_found", 404, "There is no such page, version or item for this caller."
    NOT_A_BASE = "not_a_base", 404, "The folder is not a knowledge base."
    ALREADY_EXISTS = "already_exists", 409, "The target exists, and replacing was not asked for."
    VERSION_MISMATCH = "version_mismatch", 409, "The page has changed since it was read."
    APPEND_ONLY = "append_only", 409, "The journal can only be appended to."
    HELD = "held", 409, "The file, or the sync, is on hold; `status` says why."
    NEEDS_CONFIRMATION = "needs_confirmation", 409, "The action needs an explicit yes."
    UNSUPPORTED_FORMAT = "unsupported_format", 409, "The base or repository format is too new."
    ALREADY_RUNNING = "already_running", 409, "Another daemon owns the base."
    UNRELATED_HISTORY = "unrelated_history", 409, "The remote shares no history with this base."
    REMOTE_REWRITTEN = "remote_rewritten", 409, "The remote was force-pushed or replaced."
    PUSH_REJECTED = "push_rejected", 409, "The remote refused the push."
    CORRUPT_REPOSITORY = "corrupt_repository", 409, "A git object or file is missing or damaged."
    TOO_LARGE = "too_large", 413, "A size limit was passed."
    INTERNAL = "internal", 500, "A fault in gitmem itself."
    BUSY = "busy", 503, "Another writer, or a git lock, holds the repository."
    PAUSED = "paused", 503, "A git operation is under way, or another branch is checked out."
    REMOTE_UNREACHABLE = "remote_unreachable", 503, "The remote did not answer."
    REMOTE_AUTH = "remote_auth", 503, "The remote refused the credentials."
    SIGNING_FAILED = "signing_failed", 503, "Git's settings ask for a signature, and none came."
    MODEL_FAILED = "model_failed", 503, "The optional model is missing, slow or malformed."
    DISK_FULL = "disk_full", 503, "The disk or quota is full."
    IO_ERROR = "io_error", 503, "The operating system refused a read or write."


class GitmemError(Exception):
    """A refusal or failure: what happened, what to do next, and whether a retry may help."""

    def __init__(
        self, code: Code, message: str, hint: str = "", *, retryable: bool | None = None
    ) -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint
        self.retryable = code.status == 503 if retryable is None else retryable

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> dict[str, object]:
        return {
            "code": self.code.value,
            "message": self.message,
            "hint": self.hint,
            "retryable": self.retryable,
        }


def from_os_error(error: OSError) -> GitmemError:
    name = error.filename
    if isinstance(name, bytes):
        name = name.decode(errors="replace")
    where = f" ({name})" if name else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return GitmemError(
            Code.DISK_FULL,
            f"the disk is full{where}; nothing already stored was lost",
            "free some space, then try again",
        )
    return GitmemError(
        Code.IO_ERROR,
        f"{(error.strerror or str(error)).lower()}{where}",
        "check that the path exists and that this user may use it",
        retryable=False,
    )


@contextmanager
def os_errors() -> Iterator[None]:
    """Report the operating system's errors as ours. Also works as a decorator."""
    try:
        yield
    except OSError as error:
        raise from_os_error(error) from error
