"""gitmem's own client of smart HTTP. It keeps connections open, and needs no git."""

from __future__ import annotations

import base64
import json
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import unquote, urljoin, urlsplit

import urllib3
from urllib3 import BaseHTTPResponse, exceptions

from gitmem.errors import Code, GitmemError
from gitmem.git.gitconfig import GitConfig
from gitmem.git.remote.addresses import bad_url, quoted, rejected, shown_url, silent, unreachable
from gitmem.git.remote.channels import Channel
from gitmem.git.remote.credentials import Credential, Helpers
from gitmem.git.remote.http_options import HttpOptions
from gitmem.git.remote.packets import Reader
from gitmem.model.limits import MIB
from gitmem.model.paths import encode_path

_REDIRECTS = 5
_CHUNK = 1 << 16
# Some hosts serve the smart protocol only to a name that begins so.
_USER_AGENT = "git/gitmem"
_NEEDS_CREDENTIALS = (
    "store a password or token that has access in a git credential helper "
    "(`git ls-remote` with the URL asks for it once); gitmem never prompts"
)
_NEEDS_TOKEN = (
    "get a token from an operator (`gitmem token create NAME --role member --git`); store it in "
    "a git credential helper, or give `setup --remote` or `remote` https://x:TOKEN@HOST/git"
)


class HttpHost:
    """One repository's URL. It keeps connections, and a credential that worked, between uses."""

    def __init__(self, url: str, name: str | None, git_dir: Path, timeout: float) -> None:
        self._url = url
        self._name = name
        self._git_dir = git_dir
        self._timeout = timeout
        self._helpers = Helpers(git_dir, timeout)
        self._base, self._given = _without_credentials(url)
        self._scope = url
        """The URL by which git's settings are chosen."""
        self._credential = self._given if self._given and self._given.password else None
        self._pool: urllib3.PoolManager | None = None

    @contextmanager
    def connect(self, service: str) -> Iterator[Channel]:
        try:
            with ExitStack() as cleanup:
                exchange = _Exchange(self, f"git-{service}", cleanup)
                yield exchange
                exchange.finish()
        except (exceptions.HTTPError, TimeoutError) as error:
            # Not chained: a traceback in a log would show the request.
            raise self._explain(error) from None

    def close(self) -> None:
        if self._pool:
            self._pool.clear()

    def quote(self, said: bytes | str) -> str:
        known = [each for each in (self._credential, self._given) if each]
        secrets = [each.password or each.username for each in known]
        return quoted(said, (*map(_basic, known), *secrets))

    def get(self, tail: str) -> BaseHTTPResponse:
        for _ in range(_REDIRECTS):
            response = self._authorised("GET", tail, {}, None)
            location = response.get_redirect_location()
            if not location:
                return response
            _finish(response)
            self._move_to(urljoin(self._base + tail, location), tail)
        raise unreachable(self._url, "it redirects in a circle")

    def post(self, service: str, body: IO[bytes]) -> BaseHTTPResponse:
        headers = {
            "Content-Type": f"application/x-{service}-request",
            "Accept": f"application/x-{service}-result",
            "Content-Length": str(body.tell()),
        }
        return self._authorised("POST", f"/{service}", headers, body)

    def refusal(self, response: BaseHTTPResponse, service: str) -> GitmemError:
        status = response.status
        is_text = response.headers.get("Content-Type", "").startswith(
            ("text/plain", "application/j")
        )
        body = response.read(1000) if is_text and status != 200 else b""
        from_serve = _error_of_serve(body)
        said = self.quote(from_serve or body) if body else ""
        reason = f"HTTP {status}: {said}" if said else f"HTTP {status}"
        if status in (401, 403):
            what = "refused the credentials" if self._credential else "wants credentials"
            hint = _NEEDS_TOKEN if from_serve else _NEEDS_CREDENTIALS
            return GitmemError(Code.REMOTE_AUTH, f"{shown_url(self._url)} {what} ({reason})", hint)
        if status == 413 and service == "git-receive-pack":
            return rejected(self._url, reason, "raise the size limit of the server or its proxy")
        if status in (200, 404):
            return unreachable(
                self._url,
                f"there is no git repository there that speaks smart HTTP ({reason})",
                "check the URL with `gitmem remote`, and that this account may see the repository",
            )
        return unreachable(self._url, reason)

    def _authorised(
        self, method: str, tail: str, headers: dict[str, str], body: IO[bytes] | None
    ) -> BaseHTTPResponse:
        response = self._request(method, tail, headers, body)
        if response.status != 401 or (self._given and self._given.password):
            return response
        # Asked again each time, since a token that worked before may have been renewed.
        username = self._given.username if self._given else ""
        found = self._helpers.fill(self._base, username) or self._options().login()
        self._credential = found or self._given
        if self._credential is None:
            return response
        _finish(response)
        response = self._request(method, tail, headers, body)
        if response.status in (200, 401):
            self._helpers.report(self._credential, accepted=response.status == 200)
        return response

    def _request(
        self, method: str, tail: str, headers: dict[str, str], body: IO[bytes] | None
    ) -> BaseHTTPResponse:
        pool = self._pool = self._pool or self._new_pool()
        headers = {**pool.headers, **headers, "Pragma": "no-cache"}
        if self._credential:
            headers["Authorization"] = f"Basic {_basic(self._credential)}"
        if body:
            body.seek(0)
        return pool.urlopen(
            method,
            self._base + tail,
            body=body,
            headers=headers,
            preload_content=False,
            redirect=False,
            retries=False,
        )

    def _options(self) -> HttpOptions:
        return HttpOptions(self._scope, GitConfig(self._git_dir), self._name)

    def _new_pool(self) -> urllib3.PoolManager:
        options = self._options()
        if setting := options.needs_git:
            message = f"only git can reach {shown_url(self._url)} with {setting}"
            raise GitmemError(Code.MISSING_DEPENDENCY, message, "install git, or use SSH")
        if not options.verifies:
            warnings.simplefilter("ignore", exceptions.InsecureRequestWarning)
        common: dict[str, Any] = {
            "headers": {"User-Agent": _USER_AGENT, **options.headers},
            "timeout": self._timeout,
            "cert_reqs": "CERT_REQUIRED" if options.verifies else "CERT_NONE",
            "ca_certs": options.path("sslcainfo"),
            "ca_cert_dir": options.path("sslcapath"),
        }
        if not (proxy := options.proxy):
            return urllib3.PoolManager(**common)
        try:
            address, login = _without_credentials(proxy)
            headers = {"Proxy-Authorization": f"Basic {_basic(login)}"} if login else {}
            return urllib3.ProxyManager(address, proxy_headers=headers, **common)
        except (ValueError, GitmemError):
            raise unreachable(
                self._url,
                "the address of its proxy is malformed",
                "check `git config --get-regexp proxy` and the variable https_proxy",
            ) from None

    def _move_to(self, target: str, tail: str) -> None:
        old, new = urlsplit(self._base), urlsplit(target)
        if not target.endswith(tail) or new.scheme not in ("https", old.scheme):
            raise unreachable(self._url, f"it redirects to {shown_url(target)}")
        self._base, _ = _without_credentials(target.removesuffix(tail))
        upgraded = old.hostname == new.hostname and not old.port and not new.port
        if old.netloc != new.netloc and not upgraded:
            # Credentials, and headers from git's settings, are for the host they were given for.
            self.close()
            self._credential = self._given = self._pool = None
            self._scope = self._base

    def _explain(self, error: BaseException) -> GitmemError:
        cause = error
        while cause.__cause__ or cause.__context__:
            cause = cast(BaseException, cause.__cause__ or cause.__context__)
        if isinstance(cause, TimeoutError):
            return silent(self._url, self._timeout)
        if isinstance(error, exceptions.SSLError):
            return unreachable(
                self._url,
                f"TLS failed: {getattr(cause, 'verify_message', None) or self.quote(str(cause))}",
                "if the server has its own authority, name its certificate in git's http.sslCAInfo",
            )
        reason = getattr(cause, "strerror", None) or "the connection closed early"
        return unreachable(self._url, reason.lower())


class _Exchange:
    def __init__(self, host: HttpHost, service: str, cleanup: ExitStack) -> None:
        self._host = host
        self._service = service
        self._cleanup = cleanup
        self._response: BaseHTTPResponse | None = None
        self.greeting = self._reader(host.get(f"/info/refs?service={service}"))
        # It begins with the service's name and a flush.
        list(self.greeting.packets())

    def send(self, request: Iterable[bytes]) -> Reader:
        self.finish()
        # Spooled, so that it has a length and can be sent again with credentials.
        with tempfile.SpooledTemporaryFile(8 * MIB) as body:
            for chunk in request:
                body.write(chunk)
            return self._reader(self._host.post(self._service, body))

    def quote(self, said: bytes | str) -> str:
        return self._host.quote(said)

    def finish(self) -> None:
        if self._response:
            _finish(self._response)

    def _reader(self, response: BaseHTTPResponse) -> Reader:
        self._response = response
        self._cleanup.callback(_release, response)
        kind = response.headers.get("Content-Type", "")
        if response.status != 200 or not kind.startswith(f"application/x-{self._service}-"):
            raise self._host.refusal(response, self._service)
        return Reader(lambda: response.read1(_CHUNK, decode_content=True))


def _finish(response: BaseHTTPResponse) -> None:
    """Read the little that is left, so that the connection can serve the next request."""
    with suppress(exceptions.HTTPError):
        response.read(_CHUNK)
    _release(response)


def _release(response: BaseHTTPResponse) -> None:
    """A response that was read to its end has given its connection back already."""
    response.close()
    response.release_conn()


def _basic(credential: Credential) -> str:
    return base64.b64encode(encode_path(f"{credential.username}:{credential.password}")).decode()


def _without_credentials(url: str) -> tuple[str, Credential | None]:
    try:
        parts = urlsplit(url)
        usable = parts.hostname and parts.port != 0 and not parts.query and not parts.fragment
    except ValueError:
        usable = False
    if not usable or not url.isprintable():
        raise bad_url(url, "it is malformed; a password in it must be percent-encoded")
    base = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    if not parts.username and not parts.password:
        return base, None
    return base, Credential(unquote(parts.username or ""), unquote(parts.password or ""))


def _error_of_serve(body: bytes) -> str:
    """What `gitmem serve` says is wrong; empty for any other server's reply."""
    with suppress(ValueError, TypeError, KeyError):
        reply = json.loads(body)
        if reply["code"] in (Code.UNAUTHORIZED, Code.FORBIDDEN):
            return str(reply["error"])
    return ""
