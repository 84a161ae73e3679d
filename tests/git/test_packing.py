from dulwich.pack import apply_delta
from hypothesis import given
from hypothesis import strategies as st

from gitmem.git.objects import BLOB
from gitmem.git.packing import PackStream, delta, store_pack
from gitmem.model.changes import blob_id
from tests.programs import git
from tests.remotes import new_repository

runs = st.builds(bytes.__mul__, st.sampled_from([b"a", b"ab", b"\0"]), st.integers(0, 70_000))


@given(runs, runs, st.binary(), st.binary())
def test_a_delta_gives_its_target(start, end, old, new):
    base, target = start + old + end, start + new + end
    edit = delta(base, target)
    if target and len(start + end) >= len(new):
        assert b"".join(apply_delta(base, edit)) == target


def test_versions_of_one_page_cost_little_more_than_one(tmp_path):
    repository = new_repository(tmp_path / "kb")
    lines = [blob_id(b"%d" % number).encode() + b"\n" for number in range(1000)]
    versions = [b"".join(lines[:count]) for count in range(1000, 900, -1)]
    stream = PackStream([(BLOB, version) for version in versions], len(versions))
    pack = store_pack(repository.git_dir / "objects", stream)
    git(repository.root, "verify-pack", pack)
    assert pack.stat().st_size < 3 * len(versions[0])
    assert all(repository.blob(blob_id(version)) == version for version in versions)
