import pytest

from tests.clients.homes import living_in


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Ada's, in which only a folder of settings shows that a client is installed."""
    monkeypatch.setattr("gitmem.clients.client.Client.is_installed", lambda c: c.home().is_dir())
    with living_in(tmp_path / "ada", "Ada Lovelace") as folder:
        yield folder
