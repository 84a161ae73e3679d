import pytest

from tests.importing.samples import repository


@pytest.fixture
def ann(kb):
    """The base, once its person has an agent id as `setup` gives one."""
    kb.config("agent", "ann")
    return kb


@pytest.fixture
def atlas(tmp_path):
    return repository(tmp_path / "code" / "my-atlas")
