"""The optional language model: an OpenAI-compatible URL, or a command."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

from gitmem import system
from gitmem.checks.secrets import redact
from gitmem.config.memory import ModelSettings
from gitmem.config.settings import Settings, variable_name
from gitmem.errors import Code, GitmemError
from gitmem.model.limits import MIB
from gitmem.model.text import one_line

Ask = Callable[[str], str]
"""Takes a prompt and gives the answer, or raises `model_failed`."""

_ANSWER_BYTES = MIB
_REASON_CHARS = 300
_TRIES = 4
_WORTH_RETRYING = (429, 502, 503, 529)
_UNFINISHED = ("length", "content_filter")
# Some servers put the opening tag in the prompt, so the answer has only the closing one.
_THINKING = re.compile(
    r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)|\A(?:(?!<think>).)*?^</think>$",
    re.DOTALL | re.MULTILINE,
)


class _RefusedError(Exception):
    """The server answered with an HTTP error."""

    def __init__(self, status: int, reason: str, retry_after: str) -> None:
        super().__init__(status)
        self.status = status
        self.reason = reason
        self.wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None


def model_for(settings: Settings) -> Ask | None:
    """The model that this machine's settings name, if any. A command goes before a URL."""
    model = settings.of(ModelSettings)
    if not model.command and not model.url:
        return None

    def ask(prompt: str) -> str:
        whole = _run(model, prompt) if model.command else _post_in_time(model, prompt)
        answer = _THINKING.sub("", whole, count=1).strip()
        if not answer:
            raise _failure("gave an empty answer")
        return answer

    return ask


def _failure(what: str) -> GitmemError:
    hint = "check the `model` settings in `gitmem config`; everything also works without a model"
    return GitmemError(Code.MODEL_FAILED, f"the model {what}", hint)


def _too_slow(model: ModelSettings) -> GitmemError:
    return _failure(f"did not answer within {model.timeout:g} seconds")


def _run(model: ModelSettings, prompt: str) -> str:
    # Files, as a pipe stays open for as long as any process that the command started.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(prompt.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                system.split_command(model.command) or [""],
                stdin=given,
                stdout=printed,
                stderr=subprocess.DEVNULL,
                # The command may be a coding agent that has gitmem's hooks.
                env=os.environ | {variable_name("capture.enabled"): "false"},
                **system.apart(),
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise _failure(f"command could not be started ({reason.lower()})") from None
        try:
            status = process.wait(model.timeout)
        except subprocess.TimeoutExpired:
            raise _too_slow(model) from None
        finally:
            if process.poll() is None:
                system.end_with_children(process, by_force=True)
                process.wait()
        if status:
            raise _failure(f"command ended with status {status}")
        printed.seek(0)
        return _within_limit(printed.read(_ANSWER_BYTES + 1)).decode(errors="replace")


def _post_in_time(model: ModelSettings, prompt: str) -> str:
    """A socket's timeout bounds only silence, and a server may trickle for ever."""
    outcome: Future[str] = Future()

    def work() -> None:
        try:
            outcome.set_result(_post(model, prompt))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="gitmem-model", daemon=True).start()
    try:
        return outcome.result(model.timeout)
    except TimeoutError:
        raise _too_slow(model) from None


def _post(model: ModelSettings, prompt: str) -> str:
    deadline = time.monotonic() + model.timeout
    messages = [{"role": "user", "content": prompt}]
    body = {"model": model.name, "temperature": 0, "messages": messages}
    tries = 0
    while True:
        try:
            return _content(_send(model, body))
        except _RefusedError as refused:
            # Reasoning models take no temperature, and say so.
            if refused.status == 400 and "temperature" in refused.reason and "temperature" in body:
                del body["temperature"]
                continue
            tries += 1
            wait = 2 ** (tries - 2) if refused.wait is None else refused.wait
            has_time = time.monotonic() + wait < deadline
            if refused.status not in _WORTH_RETRYING or tries == _TRIES or not has_time:
                what = f"server answered with HTTP {refused.status}"
                raise _failure(": ".join(filter(None, [what, refused.reason]))) from None
            time.sleep(wait)


def _send(model: ModelSettings, body: dict[str, Any]) -> bytes:
    import http.client  # Slow to import, as are the next two.
    import urllib.error
    import urllib.request

    if not model.url.startswith(("http://", "https://")):
        raise _failure("URL does not start with http:// or https://")
    try:
        request = urllib.request.Request(_endpoint(model.url), json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        if model.key:
            request.add_unredirected_header("Authorization", f"Bearer {model.key}")
        try:
            with urllib.request.urlopen(request, timeout=model.timeout) as reply:
                return _within_limit(reply.read(_ANSWER_BYTES + 1))
        except urllib.error.HTTPError as error:
            with error:
                reason = _reason(error.read(_ANSWER_BYTES), model.key)
            raise _RefusedError(error.code, reason, error.headers.get("Retry-After", "")) from None
    except TimeoutError:
        raise _too_slow(model) from None
    except (OSError, ValueError, http.client.HTTPException):
        # The library's own message may quote the URL or the key.
        raise _failure("server could not be reached, or broke off") from None


def _endpoint(url: str) -> str:
    """A query, such as Azure's `?api-version=`, stays at the end."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return parts._replace(path=path).geturl()


def _reason(reply: bytes, key: str) -> str:
    """What an error's body says, in one line and without the key, which some servers quote."""
    text = reply.decode(errors="replace")
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        text = str(json.loads(text)["error"]["message"])
    if key:
        text = text.replace(key, "(the key)")
    return one_line(redact(text))[:_REASON_CHARS].encode(errors="replace").decode()


def _content(reply: bytes) -> str:
    try:
        choice = json.loads(reply)["choices"][0]
        content = choice["message"]["content"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise _failure("server's reply is not a chat completion") from None
    # Half a sentence can say the opposite of the whole.
    if choice.get("finish_reason") in _UNFINISHED:
        raise _failure(f"was cut off before the end of its answer ({choice['finish_reason']})")
    if not isinstance(content, str):
        raise _failure("server's reply is not a chat completion")
    return content.encode(errors="replace").decode()


def _within_limit(answer: bytes) -> bytes:
    if len(answer) > _ANSWER_BYTES:
        raise _failure("gave an answer of more than 1 MiB")
    return answer
