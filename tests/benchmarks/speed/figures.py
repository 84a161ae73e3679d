"""Timing, and the lines of the table."""

import resource
import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """`most` bounds the ratio, or gitmem's own figure where there is no peer."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    most: float | None = None
    unit: str = "s"

    def __str__(self):
        cells = [self.work, self._shown(self.ours), self.peer, "", "", ""]
        judged, shown = self.ours, self._shown
        if self.theirs is not None:
            judged, shown = self.ours / self.theirs, lambda ratio: f"{ratio:.3g}x"
            cells[3:5] = self._shown(self.theirs), shown(judged)
        if self.most is not None:
            cells[5] = shown(self.most) + (", missed" if judged > self.most else "")
        return f"| {' | '.join(cells)} |"

    def _shown(self, value):
        value, unit = (value * 1000, "ms") if self.unit == "s" and value < 1 else (value, self.unit)
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


HEADER = "| Work | gitmem | Beside | That takes | Ratio | Target |\n" + "| --- " * 6 + "|"


running_daemons = []


def cpu_clock():
    """The CPU time of this process, its finished children and the daemons that it has running."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    # As `clock_getcpuclockid` names another process's clock on Linux.
    daemons = sum(time.clock_gettime(~pid << 3 | 2) for pid in running_daemons)
    return time.process_time() + children.ru_utime + children.ru_stime + daemons


class Stopwatch:
    def __init__(self, clock):
        self._clock = clock

    def time(self, work, *arguments):
        started = self._clock()
        work(*arguments)
        return self._clock() - started

    def race(self, rounds, prepare, *sides, warm_up=3):
        """Each side's median time on what `prepare` gives it, which is not timed.

        The sides take turns, and turns at going first, so that other load falls on all alike.
        """
        times = [[] for _ in sides]
        for number in range(warm_up + rounds):
            given = prepare()
            for turn in range(number, number + len(sides)):
                times[turn % len(sides)].append(self.time(sides[turn % len(sides)], given))
        return [statistics.median(side[warm_up:]) for side in times]
