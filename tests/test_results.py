import subprocess
import sys

import pytest

from gitmem import results
from tests.manual.surface import members, results_in


def test_every_type_that_a_base_returns_is_public():
    reachable = {
        result
        for _, _, function in members()
        for _, result in results_in(function.__annotations__["return"], function.__module__)
    }
    assert {results.Written, results.Hit, results.ConflictSide} <= reachable
    missing = [
        f"from {result.__module__} import {result.__name__} as {result.__name__}"
        for result in reachable
        if getattr(results, result.__name__, None) is not result
    ]
    assert not missing, "add these to gitmem/results.py; no two may have one name"


def test_each_listed_type_can_be_imported_and_no_other():
    assert [getattr(results, name).__name__ for name in results.__all__] == dir(results)
    with pytest.raises(ImportError):
        from gitmem.results import Session  # noqa: F401


def test_a_type_loads_only_its_own_module():
    program = (
        "import sys, gitmem\n"
        "print(gitmem.results.Problem.__name__, {'numpy', 'dulwich'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"Problem set()"
