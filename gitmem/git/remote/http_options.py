"""What git's settings and the environment say about reaching one HTTP URL."""

from __future__ import annotations

import contextlib
import fnmatch
import netrc
import os
import urllib.request
from urllib.parse import SplitResult, urlsplit

from gitmem.git.gitconfig import GitConfig, is_true
from gitmem.git.remote.credentials import Credential

_NEEDING_GIT = ("sslcert", "sslkey", "pinnedpubkey", "cookiefile", "curloptresolve")
_KNOWN_HERE = ("sslverify", "sslcainfo", "extraheader", "proxy")
_TUNING = ("postbuffer", "version", "lowspeedlimit", "lowspeedtime", "maxrequests", "minsessions")
_VARIABLES = {
    "GIT_SSL_CAINFO": "sslcainfo",
    "GIT_SSL_CAPATH": "sslcapath",
    "GIT_SSL_CERT": "sslcert",
    "GIT_SSL_KEY": "sslkey",
    "GIT_SSL_VERSION": "sslversion",
    "GIT_SSL_CIPHER_LIST": "sslcipherlist",
    "GIT_HTTP_USER_AGENT": "useragent",
}
_PORTS = {"http": 80, "https": 443}


class HttpOptions:
    def __init__(self, url: str, config: GitConfig, remote: str | None) -> None:
        self._url = urlsplit(url)
        self._values: dict[str, str] = {}
        self.headers: dict[str, str] = {}
        for name, value in _settings_for(self._url, config):
            self._values[name] = value
            if name == "extraheader":
                self._add_header(value)
        for variable, name in _VARIABLES.items():
            if variable in os.environ:
                self._values[name] = os.environ[variable]
        if remote and (proxy := config.text("remote", remote, "proxy")) is not None:
            self._values["proxy"] = proxy

    @property
    def is_plain(self) -> bool:
        """Nothing is set that git might handle otherwise than gitmem's own client."""
        others = self._values.keys() - {*_KNOWN_HERE, *_TUNING}
        return not others and not self._named_proxy() and not os.path.exists(_netrc_file())

    @property
    def needs_git(self) -> str | None:
        """A setting that gitmem's own client can neither follow nor safely pass over."""
        if (self.proxy or "").startswith("socks"):
            return "a SOCKS proxy"
        return next((f"http.{name}" for name in _NEEDING_GIT if self._values.get(name)), None)

    @property
    def verifies(self) -> bool:
        if "GIT_SSL_NO_VERIFY" in os.environ:
            return False
        return is_true(self._values.get("sslverify", "true"))

    def path(self, name: str) -> str | None:
        return os.path.expanduser(self._values.get(name, "")) or None

    @property
    def proxy(self) -> str | None:
        proxy = self._named_proxy()
        exceptions = {"no": os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""}
        is_excepted = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
        if not proxy or is_excepted(self._url.hostname or "", exceptions):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def login(self) -> Credential | None:
        """From `~/.netrc`."""
        with contextlib.suppress(OSError, ValueError, netrc.NetrcParseError):
            if found := netrc.netrc(_netrc_file()).authenticators(self._url.hostname or ""):
                return Credential(found[0], found[2])
        return None

    def _named_proxy(self) -> str:
        """An empty setting turns the environment's proxy off."""
        if "proxy" in self._values:
            return self._values["proxy"]
        # As in git, `HTTP_PROXY` does not count: a web server sets it from a request's header.
        names = ["https_proxy", "HTTPS_PROXY"] if self._url.scheme == "https" else ["http_proxy"]
        return next(filter(None, map(os.environ.get, [*names, "all_proxy", "ALL_PROXY"])), "")

    def _add_header(self, line: str) -> None:
        name, _, value = line.partition(":")
        if name:
            self.headers[name.strip()] = value.strip()
        else:
            self.headers.clear()


def _netrc_file() -> str:
    return os.path.expanduser("~/.netrc")


def _settings_for(url: SplitResult, config: GitConfig) -> list[tuple[str, str]]:
    """Each `http.NAME`, and each `http.URL.NAME` that covers `url`; the closest come last."""
    found = []
    for key, value in config.pairs:
        section, _, rest = key.partition(".")
        scope, _, name = rest.rpartition(".")
        if section == "http" and (not scope or _covers(scope, url)):
            found.append((len(scope), name, value))
    return [(name, value) for _, name, value in sorted(found, key=lambda each: each[0])]


def _covers(scope: str, url: SplitResult) -> bool:
    try:
        named = urlsplit(scope)
        usual = _PORTS.get(url.scheme)
        is_same_port = (named.port or usual) == (url.port or usual)
    except ValueError:
        return False
    return (
        named.scheme == url.scheme
        and is_same_port
        and named.username in (None, url.username)
        and fnmatch.fnmatchcase(url.hostname or "", named.hostname or "")
        and f"{url.path}/".startswith(named.path.rstrip("/") + "/")
    )
