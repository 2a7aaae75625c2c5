# SPDX-License-Identifier: GPL-2.0
"""The benchmark's samples, and the comparisons drawn from them."""

import csv
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

COLUMNS = ["clock", "boot", "workload", "size", "rival", "metric", "value"]


class Series(NamedTuple):
    workload: str
    size: int
    rival: str
    metric: str


class Spread(NamedTuple):
    median: float
    low: float
    high: float

    @staticmethod
    def of(values: list[float]) -> "Spread":
        return Spread(median(values), min(values), max(values))


class Samples:
    """Each series was measured on one clock, in one boot or several."""

    def __init__(self, path: Path) -> None:
        self.boots: dict[Series, dict[str, list[float]]] = {}
        self.clocks: dict[str, str] = {}
        self.rows: list[list[str]] = []
        with path.open(newline="") as file:
            for number, row in enumerate(csv.reader(file), 1):
                try:
                    if row and row != COLUMNS:
                        self._add(row)
                except ValueError as error:
                    raise ValueError(f"{path}:{number}: not a sample: {error}") from error
        if not self.rows:
            raise ValueError(f"{path}: no samples")

    def _add(self, row: list[str]) -> None:
        clock, boot, workload, size, rival, metric, text = row
        if clock not in ("icount", "wall", "native"):
            raise ValueError(f"unknown clock '{clock}'")
        if self.clocks.setdefault(workload, clock) != clock:
            raise ValueError(f"{workload} was measured on two clocks")
        series = Series(workload, int(size), rival, metric)
        self.boots.setdefault(series, defaultdict(list))[boot].append(float(text))
        self.rows.append(row[:-1] + [f"{float(text):.12g}"])

    def write(self, path: Path) -> None:
        with path.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([COLUMNS] + self.rows)

    def __contains__(self, series: Series) -> bool:
        return series in self.boots

    def of_workload(self, workload: str) -> list[Series]:
        return [series for series in self.boots if series.workload == workload]

    def value(self, series: Series) -> float:
        """The median; but on the instruction clock, the unbound workqueue's best.

        Its cost flips between two levels from one round to the next.
        """
        boots = self.boots[series].values()
        if series.rival == "unbound" and self.clocks[series.workload] == "icount":
            return min(min(values) for values in boots)
        return median(median(values) for values in boots)

    def speedup(self, series: Series, rival: str) -> Spread:
        """How many times the rival's cost is: over the boots, or over a lone boot's rounds."""
        theirs = series._replace(rival=rival)
        boots = self.boots[series]
        if len(boots) > 1:
            pairs = [(median(self.boots[theirs][boot]), median(boots[boot])) for boot in boots]
        else:
            pairs = [(self.value(theirs), own) for values in boots.values() for own in values]
        return Spread.of([cost / own if own else math.inf for cost, own in pairs])


@dataclass(frozen=True)
class Headline:
    """A row of the comparison, and the floors that tpool is held to there."""

    title: str
    series: Series
    speedup: float = 0          # over the unbound workqueue
    at_most: float = math.inf
    beats: str = ""


HEADLINES = [
    Headline("empty task", Series("empty", 2, "tpool", "task_ns"), 3.0, 300, "kthread_worker"),
    Headline("in batches of 16", Series("empty", 2, "tpool-batch", "task_ns"), 4.0),
    Headline("64 tasks and a flush", Series("rounds", 2, "tpool", "task_ns"), 2.3),
    Headline("overhead on 10 µs", Series("overhead", 10, "tpool", "percent"), at_most=3.5),
    Headline("round trip p50", Series("roundtrip", 2, "tpool", "p50_ns"), 1.0),
    Headline("with poll_us=20", Series("roundtrip", 2, "tpool-poll", "p50_ns"), 1.8),
    Headline("burst of 64 sleepers", Series("burst", 64, "tpool", "total_ns"), 0.95),
    Headline("1 producer", Series("producers", 1, "tpool", "task_ns"), 3.0),
    Headline("2 producers", Series("producers", 2, "tpool", "task_ns"), 2.2),
]

RIVALS = {
    "unbound": "unbound workqueue",
    "percpu": "per-CPU workqueue",
    "kthread_worker": "kthread_worker",
    "thread": "thread per task",
}
