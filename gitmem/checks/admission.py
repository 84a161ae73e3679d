"""What a hub refuses. gitmem never commits any of it, or its own sync would wedge."""

from __future__ import annotations

from gitmem.checks.markers import conflict_line
from gitmem.checks.rules import page_problems
from gitmem.checks.secrets import find_secrets
from gitmem.config.core import SecretSettings, ValidateSettings
from gitmem.config.settings import Settings, parse_settings
from gitmem.errors import Code
from gitmem.model import layout
from gitmem.model.limits import ATTACHMENT_BYTES, PAGE_BYTES, human_size
from gitmem.model.page import parse_page
from gitmem.model.paths import is_page, printable, unsafe_reason
from gitmem.model.problems import Problem
from gitmem.model.text import decode
from gitmem.model.yaml_read import YamlError

_MOST_SECRETS_NAMED = 50


def refusals(path: str, data: bytes, settings: Settings) -> list[Problem]:
    """Why no commit may hold these bytes at this path. Each code is an `errors.Code`."""
    if early := path_refusals(path) or size_refusals(path, len(data)):
        return early
    found = secret_refusals(path, data, settings)
    if path == layout.CONFIG:
        found += _settings_refusals(data)
    elif is_page(path):
        found += _marker_refusals(path, data) or _strict_refusals(path, data, settings)
    return found


def path_refusals(path: str) -> list[Problem]:
    if reason := unsafe_reason(path):
        message = f"the path is unsafe, as {reason}; rename the file"
    elif layout.is_nested_source(path):
        message = "private sources and mounts are never shared; move the file, or untrack it"
    else:
        return []
    return [Problem(printable(path), 1, Code.INVALID_PATH.value, message)]


def size_refusals(path: str, size: int) -> list[Problem]:
    """For callers that know a file's size before they have read it."""
    kind, limit = ("a page", PAGE_BYTES) if is_page(path) else ("an attachment", ATTACHMENT_BYTES)
    if size <= limit:
        return []
    message = (
        f"it is past the limit of {human_size(limit)} for {kind}; "
        "split it, or list it in .gitignore"
    )
    return [Problem(printable(path), 1, Code.TOO_LARGE.value, message)]


def secret_refusals(path: str, data: bytes, settings: Settings) -> list[Problem]:
    """The one check that applies to every new blob, not just to those at the tip."""
    secrets = find_secrets(data, settings.of(SecretSettings).allow)
    return [
        Problem(
            printable(path),
            secret.line,
            Code.SECRET_DETECTED.value,
            f"this looks like a secret ({secret.kind}); remove it, or if it is harmless, "
            f"run `gitmem secrets allow {secret.fingerprint}`",
        )
        for secret in secrets[:_MOST_SECRETS_NAMED]
    ]


def _settings_refusals(data: bytes) -> list[Problem]:
    try:
        parse_settings(data)
    except YamlError as error:
        return [Problem(layout.CONFIG, error.line + 1, Code.INVALID_SETTING.value, str(error))]
    return []


def _marker_refusals(path: str, data: bytes) -> list[Problem]:
    # Zero bytes may be UTF-16, in which the markers show only once it is decoded.
    suspect = b"<<<<<<<" in data or b"\0" in data
    line = conflict_line(decode(data).content) if suspect else None
    if line is None:
        return []
    message = "git's conflict markers start here; keep the text you want, and delete the markers"
    return [Problem(path, line, Code.CONFLICT_MARKERS.value, message)]


def _strict_refusals(path: str, data: bytes, settings: Settings) -> list[Problem]:
    if not settings.of(ValidateSettings).strict:
        return []
    problems = page_problems(parse_page(path, data), settings)
    return [problem for problem in problems if problem.severity == "error"]
