import pytest

from tests.index.indexed import Indexed


@pytest.fixture
def base(tmp_path):
    return Indexed(tmp_path / "base")
