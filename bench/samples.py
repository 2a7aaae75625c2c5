# SPDX-License-Identifier: GPL-2.0
"""The benchmark's samples, sorted into those that may be compared."""

import csv
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

COLUMNS = ["clock", "boot", "workload", "size", "rival", "metric", "value"]
CLOCKS = {"native": "native", "icount": "emulated, instructions", "wall": "emulated, wall time"}

# A cache line's round trip takes about 100 ns between cores that share a cache, or else 400.
FAR_NS = 200


class Series(NamedTuple):
    workload: str
    size: int
    rival: str
    metric: str = "task_ns"


class View:
    """The samples of one clock that were taken with the cores equally far apart."""

    def __init__(self, clock: str, place: str) -> None:
        self.clock = clock
        self.place = place
        self.values: dict[Series, list[float]] = defaultdict(list)
        self.line_ns: list[float] = []

    def value(self, series: Series) -> float | None:
        """The median; but on the instruction clock, the unbound workqueue's best.

        Its cost flips between two levels from one round to the next.
        """
        if series not in self.values:
            return None
        best = series.rival == "unbound" and self.clock == "icount"
        return min(self.values[series]) if best else median(self.values[series])

    def speed(self, series: Series, rival: str) -> float | None:
        """The rival's cost over that of the series."""
        ours, theirs = self.value(series), self.value(series._replace(rival=rival))
        return theirs / ours if ours and theirs and min(ours, theirs) > 0 else None


class Clock:
    """All that was measured on one clock."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.by_place = {place: View(name, place) for place in ("near", "far", "")}
        self.unplaced = 0   # the cores moved, or did not run at the same time

    @property
    def views(self) -> list[View]:
        near, far, anywhere = self.by_place.values()
        return [near, far] if near.values or far.values else [anywhere]

    def series(self) -> list[Series]:
        return list(dict.fromkeys(series for view in self.views for series in view.values))

    def cell(self, figure: Callable[[View], float | None], show: Callable[[float], str]) -> str:
        """A figure, or "near / far"; nothing if it was not measured."""
        figures = [figure(view) for view in self.views]
        if all(value is None for value in figures):
            return ""
        return " / ".join("-" if value is None else show(value) for value in figures)

    def add(self, rows: list[tuple[Series, float]], before: float, after: float) -> None:
        """A sample, and the round trips that were timed on either side of it."""
        if not before or not after or (before < FAR_NS) != (after < FAR_NS):
            self.unplaced += 1
            return
        view = self.by_place["near" if before < FAR_NS else "far"]
        view.line_ns += [before, after]
        for series, value in rows:
            view.values[series].append(value)


def read(path: Path) -> dict[str, Clock]:
    clocks: dict[str, Clock] = {}
    before: float | None = None
    sample: list[tuple[Series, float]] = []
    with path.open(newline="") as file:
        for number, row in enumerate(csv.reader(file), 1):
            if not row or row == COLUMNS:
                continue
            try:
                name, _, workload, size, rival, metric, text = row
                series, value = Series(workload, int(size), rival, metric), float(text)
                if name not in CLOCKS:
                    raise ValueError(f"unknown clock '{name}'")
            except ValueError as error:
                raise ValueError(f"{path}:{number}: not a sample: {error}") from error
            clock = clocks.setdefault(name, Clock(name))
            if metric != "line_ns" and before is None:
                clock.by_place[""].values[series].append(value)
            elif metric != "line_ns":
                sample.append((series, value))
            elif before is None:
                before = value
            else:
                clock.add(sample, before, value)
                before, sample = None, []
    if not clocks:
        raise ValueError(f"{path}: no samples")
    return {name: clocks[name] for name in CLOCKS if name in clocks}
