"""Proxies, certificates and logins: gitmem reaches a host wherever and however git does."""

import os
import socket
import ssl
from types import SimpleNamespace

import pytest

from gitmem.git.remote.transport import Fetched, Remote
from tests.bases import refused
from tests.programs import git, run_git
from tests.remotes import add_hook, commit, free_port, new_repository
from tests.web_hosts import git_host, proxy_to, tls_context

# Each set-up is variables and settings, with whether the proxy is used.
PROXIES = {
    "upper case": ({"HTTPS_PROXY": "http://{proxy}"}, True),
    "no scheme": ({"http.proxy": "{proxy}"}, True),
    "for all": ({"ALL_PROXY": "{proxy}"}, True),
    "for the remote": ({"remote.origin.proxy": "{proxy}", "http.proxy": "{dead}"}, True),
    "for the host": ({"http.{host}.proxy": "{proxy}", "https_proxy": "{dead}"}, True),
    "with a login": ({"https_proxy": "http://ada:p%40ss@{proxy}"}, True),
    "excepted": ({"HTTPS_PROXY": "{dead}", "NO_PROXY": "example.invalid,127.0.0.1"}, False),
    "turned off": ({"https_proxy": "{dead}", "http.proxy": ""}, False),
    "off for the remote": ({"http.proxy": "{dead}", "remote.origin.proxy": ""}, False),
    "for plain HTTP": ({"http_proxy": "{dead}"}, False),
    "for another host": ({"http.https://example.invalid.proxy": "{dead}"}, False),
}


@pytest.fixture
def web(tmp_path, hub, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    context = tls_context(tmp_path)
    with git_host(tmp_path, context) as host, proxy_to(host.server_port) as proxy:
        ours = new_repository(tmp_path / "ours")
        address = f"https://127.0.0.1:{host.server_port}"
        url = f"{address}/hub.git"
        git(ours.root, "remote", "add", "origin", url)
        git(ours.root, "config", "http.sslCAInfo", tmp_path / "certificate")
        words = {
            "host": address,
            "proxy": f"127.0.0.1:{proxy.server_port}",
            "dead": f"http://127.0.0.1:{free_port()}",
        }

        def set_up(values):
            for name, value in values.items():
                if "." in name:
                    git(ours.root, "config", name.format(**words), value.format(**words))
                else:
                    monkeypatch.setenv(name, value.format(**words))

        def remote(url=url):
            return Remote(url, ours.git_dir, 30, name="origin")

        yield SimpleNamespace(**locals())


def assert_reaches(web, has_git):
    with pytest.MonkeyPatch.context() as patch:
        if not has_git:
            patch.setenv("PATH", "")
        remote = web.remote()
        assert remote.fetch(None) == Fetched(None, "main")
        head = commit(web.ours, None, {"a.md": "a"})
        assert remote.push("main", None, head)
        remote.close()
    assert git(web.hub, "rev-parse", "main") == head


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("name", PROXIES)
def test_a_proxy_is_used_just_where_git_uses_it(web, name, has_git):
    values, is_used = PROXIES[name]
    web.set_up(values)
    web.proxy.login = b"ada:p@ss" if name == "with a login" else None
    git(web.ours.root, "ls-remote", "origin")
    assert bool(web.proxy.used) == is_used
    web.proxy.used.clear()
    assert_reaches(web, has_git)
    assert bool(web.proxy.used) == is_used


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    "values",
    [{"http.sslVerify": "no"}, {"http.{host}.sslVerify": "0"}, {"GIT_SSL_NO_VERIFY": "1"}],
)
def test_the_check_of_certificates_can_be_turned_off(web, values, has_git):
    git(web.ours.root, "config", "--unset", "http.sslCAInfo")
    refused("remote_unreachable", web.remote().fetch, None)
    web.set_up(values)
    git(web.ours.root, "ls-remote", "origin")
    assert_reaches(web, has_git)


@pytest.mark.parametrize(
    ("how", "has_git"),
    [("netrc", True), ("netrc", False), ("GIT_ASKPASS", True), ("core.askPass", True)],
)
def test_a_login_comes_from_where_git_finds_it(web, temporary_home, how, has_git):
    web.host.login = b"ada:hunter2"
    refused("remote_auth", web.remote().fetch, None)
    if how == "netrc":
        (temporary_home / ".netrc").write_text("machine 127.0.0.1 login ada password hunter2\n")
    else:
        ask = temporary_home / "ask"
        ask.write_text('#!/bin/sh\ncase "$1" in Username*) echo ada;; *) echo hunter2;; esac\n')
        ask.chmod(0o755)
        web.set_up({how: str(ask)})
    git(web.ours.root, "ls-remote", "origin")
    assert_reaches(web, has_git)


def test_a_client_certificate_works_through_git_and_is_refused_without(web, monkeypatch):
    folder = web.tmp_path
    web.context.verify_mode = ssl.CERT_REQUIRED
    web.context.load_verify_locations(folder / "certificate")
    assert run_git(web.ours.root, "ls-remote", "origin").returncode
    web.set_up({"http.sslCert": str(folder / "certificate"), "http.sslKey": str(folder / "key")})
    assert_reaches(web, has_git=True)
    monkeypatch.setenv("PATH", "")
    assert "sslcert" in refused("missing_dependency", web.remote().fetch, None).message


def test_what_git_carries_is_as_safe_as_the_rest(web):
    web.set_up({"https_proxy": "{proxy}"})
    remote, ours = web.remote(), web.ours
    first = commit(ours, None, {"a.md": "A line.\n" * 500})
    assert remote.push("main", None, first)
    theirs = new_repository(web.tmp_path / "theirs")
    git(theirs.root, "config", "http.sslVerify", "false")
    other = Remote(web.url, theirs.git_dir, 30)
    assert other.fetch(None) == Fetched(first, "main")
    second = commit(theirs, first, {"a.md": "A line.\n" * 501})
    assert other.push("main", first, second)
    assert not remote.push("main", first, commit(ours, first, {"c.md": "c"}))
    assert remote.fetch("main").head == second
    git(ours.root, "fsck", "--strict", second)
    assert git(ours.root, "for-each-ref") == ""

    third = commit(ours, second, {"c.md": "c"})
    add_hook(web.hub, "pre-receive", "echo closed today >&2; exit 1")
    assert "closed today" in refused("push_rejected", remote.push, "main", second, third).message
    # A rival wins between the listing and the update.
    rival = "env -u GIT_QUARANTINE_PATH git update-ref refs/heads/main"
    add_hook(web.hub, "pre-receive", f"{rival} {first}")
    assert not remote.push("main", second, third)
    assert git(web.hub, "rev-parse", "main") == first

    absent = web.remote(web.url.replace("hub.git", "absent.git"))
    assert "not found" in refused("remote_unreachable", absent.fetch, None).message
    web.host.login = b"ada:right"
    refused("remote_auth", remote.fetch, None)
    wrong = web.remote(web.url.replace("://", "://ada:hunter2@"))
    assert "hunter2" not in refused("remote_auth", wrong.fetch, None).message


def test_a_silent_proxy_is_given_up(web):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        web.set_up({"https_proxy": f"127.0.0.1:{silent.getsockname()[1]}"})
        remote = Remote(web.url, web.ours.git_dir, 0.3)
        assert "timed out" in refused("remote_unreachable", remote.fetch, None).message
