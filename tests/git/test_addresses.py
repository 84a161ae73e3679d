from pathlib import Path

import pytest

from gitmem.errors import Code, GitmemError
from gitmem.git.remote.addresses import SshAddress, local_path, shown_url, ssh_address
from gitmem.git.remote.transport import Remote


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://ada:hunter2@host/kb.git", "https://host/kb.git"),
        ("https://hunter2@host:8443/kb.git?token=hunter2", "https://host:8443/kb.git"),
        ("https://ada:hun/ter#2@host/kb", "https://host/kb"),
        ("https://ada:12/h@nter2@host/kb", "https://host/kb"),
        ("https://host:1/@ada/kb", "https://host:1/@ada/kb"),
        ("ssh://git:hunter2@host/kb", "ssh://git@host/kb"),
        ("git:hunter2@host:kb", "git@host:kb"),
        ("git@host:team/kb.git", "git@host:team/kb.git"),
        ("/srv/a@b/kb.git", "/srv/a@b/kb.git"),
    ],
)
def test_a_shown_url_holds_no_credentials(url, shown):
    assert shown_url(url) == shown


def test_local_paths():
    assert local_path("file:///srv/my%20kb") == Path("/srv/my kb")
    assert local_path("./a:b") == Path("a:b")
    assert local_path("~/kb") == Path.home() / "kb"
    assert [local_path(url) for url in ("host:kb", "ssh://host/kb", "http://host")] == [None] * 3


def test_ssh_addresses():
    assert ssh_address("git@host:team/kb.git") == SshAddress("git@host", None, "team/kb.git")
    assert ssh_address("ssh://[::1]:22/~/kb") == SshAddress("::1", "22", "~/kb")


@pytest.mark.parametrize(
    "url",
    [
        *["", "-oProxyCommand=x:kb", "ssh://-x/kb", "ssh://%2Dx/kb", "ssh://a@-x/kb", "host:-x"],
        *["ext::sh -c x", "ftp://host/kb", "ssh://a`x`/kb", "http://", "http://a:hunter2/x@host"],
    ],
)
def test_a_bad_url_is_refused_before_anything_runs(url, tmp_path):
    with pytest.raises(GitmemError) as caught:
        Remote(url, tmp_path, 1)
    assert caught.value.code is Code.INVALID_ARGUMENT
    assert "hunter2" not in caught.value.message
