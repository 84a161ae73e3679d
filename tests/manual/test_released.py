"""A program written against a release keeps working."""

import hashlib

from tests.manual.surface import RELEASED, breaks, surface

# For each release, the length of the record once it was added, and the SHA-256 of those lines.
RELEASES = {"a260d12": (5337, "3ffad207e93ea251d35af924f43e3f58e3ae1dbfe3d1655ae9e8b572411d7199")}


def test_every_released_line_still_holds():
    assert breaks(set(RELEASED.read_text().splitlines()), surface()) == []


def test_the_record_of_released_lines_is_only_added_to():
    lines = RELEASED.read_text().splitlines(keepends=True)
    for release, (length, digest) in RELEASES.items():
        assert hashlib.sha256("".join(lines[:length]).encode()).hexdigest() == digest, release


def test_a_changed_default_or_a_new_demand_is_a_break_and_an_addition_is_not():
    released = {"python f", "python f requires a", "python f(b) default 1"}
    added = {"python f(c)", "python g", "python g requires a"}
    assert breaks(released, (released | added) - {"python f requires a"}) == []
    assert breaks(released, {"python f", "python f(b) default 2", "python f requires c"}) == [
        "gone: python f(b) default 1",
        "new: python f requires c",
    ]
