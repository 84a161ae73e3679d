import sys

import pytest

from tests.benchmarks.speed.__main__ import ROWS, main
from tests.benchmarks.speed.bench import GITMEM
from tests.benchmarks.speed.figures import Line, Stopwatch
from tests.benchmarks.speed.pages import write_pages
from tests.programs import LONG, require


@pytest.mark.skipif(
    sys.platform != "linux" or not GITMEM.exists(), reason="needs /proc and the gitmem command"
)
def test_the_rows_run_at_a_tiny_scale(tmp_path, capsys):
    require("git")
    words = ["queue", "cache", "index", "branch", "socket", "thread", "buffer", "header"]
    pages = {
        f"{a}/{b}.md": f"# {a}\n\nThe {a} feeds the {b} before any other work starts.\n"
        for a in words
        for b in words
    }
    write_pages(tmp_path, pages.items())
    # The others start many processes.
    rows = (
        list(ROWS) if LONG else ["search", "phrase", "write", "sync", "large-page", "large-merge"]
    )
    main([str(tmp_path), *rows, "--scale", "0.00001"])
    table = capsys.readouterr().out.splitlines()[2:]
    assert len(table) > len(rows)
    assert all(line.count("|") == 7 for line in table)


def test_a_race_times_each_side_alone_and_leaves_out_the_warm_up():
    now, order = [0], []

    def side(name, costs):
        def work(_):
            order.append(name)
            now[0] += costs.pop(0)

        return work

    sides = side("a", [99, 1, 2, 9]), side("b", [99, 10, 20, 90])
    assert Stopwatch(lambda: now[0]).race(3, lambda: None, *sides, warm_up=1) == [2, 20]
    assert "".join(order) == "abbaabba"


def test_a_missed_target_is_said_to_be():
    assert (
        str(Line("w", 0.003, "p", 0.004, 0.5)) == "| w | 3 ms | p | 4 ms | 0.75x | 0.5x, missed |"
    )
    assert str(Line("w", 0.2, most=0.3)) == "| w | 200 ms |  |  |  | 300 ms |"
