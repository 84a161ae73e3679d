from tests.benchmarks.load import Load
from tests.programs import LONG, assert_clean


def test_clients_and_pushes_together_get_no_error_and_lose_no_write(server, tmp_path):
    server.kb.memoize("a", "# A page to search for\n")
    load = Load(server, tmp_path)
    tally = load.run(16, 60 if LONG else 2, mixed=True)
    assert set(tally.statuses) == {200}
    assert tally.seconds.keys() == {"search", "write", "person", "machine"}
    assert load.lost(tally, server.kb.root) == []
    assert_clean(server.kb.root)
