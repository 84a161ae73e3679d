"""The optional language model: an OpenAI-compatible URL, or a command."""

from __future__ import annotations

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future

from gitmem.config.memory import ModelSettings
from gitmem.config.settings import Settings
from gitmem.errors import Code, GitmemError
from gitmem.model.limits import MIB

Ask = Callable[[str], str]
"""Takes a prompt and gives the answer, or raises `model_failed`."""

_ANSWER_BYTES = MIB


def model_for(settings: Settings) -> Ask | None:
    """The model that this machine's settings name, if any. A command goes before a URL."""
    model = settings.of(ModelSettings)
    if not model.command and not model.url:
        return None

    def ask(prompt: str) -> str:
        answer = (_run if model.command else _post_in_time)(model, prompt).strip()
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
                shlex.split(model.command) or [""],
                stdin=given,
                stdout=printed,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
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
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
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
    import http.client  # Slow to import, as are the next two.
    import urllib.error
    import urllib.request

    if not model.url.startswith(("http://", "https://")):
        raise _failure("URL does not start with http:// or https://")
    url = model.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    body = {
        "model": model.name,
        "temperature": 0,
        "messages": [{"role": "user", "content": prompt}],
    }
    try:
        request = urllib.request.Request(url, json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        if model.key:
            request.add_unredirected_header("Authorization", f"Bearer {model.key}")
        with urllib.request.urlopen(request, timeout=model.timeout) as reply:
            return _content(_within_limit(reply.read(_ANSWER_BYTES + 1)))
    except urllib.error.HTTPError as error:
        error.close()
        raise _failure(f"server answered with HTTP {error.code}") from None
    except TimeoutError:
        raise _too_slow(model) from None
    except (OSError, ValueError, http.client.HTTPException):
        # The library's own message may quote the URL or the key.
        raise _failure("server could not be reached, or broke off") from None


def _content(reply: bytes) -> str:
    try:
        content = json.loads(reply)["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError, RecursionError):
        content = None
    if not isinstance(content, str):
        raise _failure("server's reply is not a chat completion")
    return content.encode(errors="replace").decode()


def _within_limit(answer: bytes) -> bytes:
    if len(answer) > _ANSWER_BYTES:
        raise _failure("gave an answer of more than 1 MiB")
    return answer
