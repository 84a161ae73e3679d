"""The channel by port, which Windows uses, is tested on every system."""

import contextlib
import socket
import threading
from pathlib import Path

import pytest

from gitmem.daemon import channel
from gitmem.daemon.listener import Listener
from tests.bases import eventually


@pytest.fixture(autouse=True)
def by_port(monkeypatch, tmp_path):
    monkeypatch.setattr(channel, "BY_PORT", True)
    monkeypatch.setattr(channel, "folder", lambda: str(tmp_path / "addresses"))


@contextlib.contextmanager
def listening(root):
    """Yields what the daemon has been asked, and its port."""
    asked = []

    def serve(connection):
        asked.append(connection.recv(100))
        connection.sendall(b"answer")

    loop = Listener(root, serve).loop
    address = Path(channel.address(root))
    loop.start()
    try:
        eventually(address.exists)
        yield asked, int(address.read_bytes().split()[0])
    finally:
        loop.stop()
        loop.join(30)
    assert not address.exists()


def test_only_one_who_can_read_the_address_is_served(tmp_path):
    with listening(tmp_path) as (asked, port):
        with socket.create_connection((channel.LOOPBACK, port), 30) as stranger:
            stranger.sendall(b"0" * channel.PASSWORD_BYTES)
            assert stranger.recv(100) == b""
        with contextlib.closing(channel.connect(tmp_path, 30)) as connection:
            connection.sendall(b"question")
            assert connection.recv(100) == b"answer"
    assert asked == [b"question"]


def test_a_program_on_a_killed_daemons_port_is_told_nothing(tmp_path):
    def echo():
        connection, _ = other.accept()
        with connection:
            connection.sendall(connection.recv(100))

    Path(channel.folder()).mkdir(0o700)
    with socket.create_server((channel.LOOPBACK, 0)) as other:
        left = f"{other.getsockname()[1]} {'a' * 32} {'b' * 32}"
        Path(channel.address(tmp_path)).write_text(left)
        threading.Thread(target=echo, daemon=True).start()
        with pytest.raises(ConnectionError, match="another program"):
            channel.connect(tmp_path, 30)


@pytest.mark.parametrize("left", ["", "a b c", "1 2"])
def test_a_damaged_address_is_no_daemon(tmp_path, left):
    Path(channel.folder()).mkdir(0o700)
    Path(channel.address(tmp_path)).write_text(left)
    with pytest.raises(ConnectionError, match="names no port"):
        channel.connect(tmp_path, 30)
