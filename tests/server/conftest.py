import pytest

from gitmem import KnowledgeBase
from tests.serving import served


@pytest.fixture
def server(kb):
    """A server of its own, on an empty base."""
    with served(kb) as running:
        yield running


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One server for a whole module, whose tests keep to pages of their own."""
    with KnowledgeBase.init(tmp_path_factory.mktemp("served") / "kb") as kb, served(kb) as running:
        yield running
