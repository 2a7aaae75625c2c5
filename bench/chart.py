# SPDX-License-Identifier: GPL-2.0
"""Draws a panel of bars for each of the main workloads."""

from pathlib import Path

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]

from samples import RIVALS, Samples, Series
from tables import CLOCKS, number

OURS, THEIRS = "#1f6fb2", "#a9b0b8"
LABELS = {"tpool": "tpool", "tpool-batch": "tpool, batches of 16",
          "tpool-poll": "tpool, poll_us=20", **RIVALS}

# Title, the workload's series for tpool, unit, and what to divide by for it.
PANELS = [
    ("Empty task", Series("empty", 2, "tpool", "task_ns"), "ns per task", 1),
    ("64 tasks and a flush", Series("rounds", 2, "tpool", "task_ns"), "ns per task", 1),
    ("Overhead on a 10 µs task", Series("overhead", 10, "tpool", "percent"), "%", 1),
    ("Submit and wait, p50", Series("roundtrip", 2, "tpool", "p50_ns"), "µs", 1e3),
    ("64 sleepers, from no threads", Series("burst", 64, "tpool", "total_ns"), "ms", 1e6),
    ("Empty tasks, 2 producers", Series("producers", 2, "tpool", "task_ns"), "ns per task", 1),
]


def draw(samples: Samples, path: Path) -> None:
    panels = [panel for panel in PANELS if panel[1] in samples]
    if not panels:
        raise ValueError("none of the chart's workloads was measured")
    lines = (len(panels) + 1) // 2
    matplotlib.rcParams.update({"font.size": 9, "svg.hashsalt": "tpool"})
    figure = Figure(figsize=(9, 0.5 + 1.9 * lines), layout="constrained", facecolor="white")
    figure.suptitle("What running a task costs: shorter is better", fontsize=12, weight="bold")

    for place, (title, series, unit, divisor) in enumerate(panels, 1):
        values = {rival: samples.value(series._replace(rival=rival)) / divisor
                  for rival in LABELS if series._replace(rival=rival) in samples}
        # A thread per task is so dear that, drawn whole, it would flatten the others.
        edge = 1.45 * max(value for rival, value in values.items() if rival != "thread")
        axes = figure.add_subplot(lines, 2, place)
        for row, (rival, value) in enumerate(values.items()):
            axes.barh(row, min(value, edge), color=THEIRS if rival in RIVALS else OURS)
            if value > 0.85 * edge:
                text = f"{number(value)} (off the scale) " if value > edge else f"{number(value)} "
                axes.text(min(value, edge), row, text, ha="right", va="center")
            else:
                axes.text(value, row, f" {number(value)}", va="center")
        axes.set_yticks(range(len(values)), [LABELS[rival] for rival in values])
        axes.set(xlim=(0, edge), xticks=[], ylim=(len(values) - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.set_title(title, loc="left", fontsize=10, weight="bold")
        axes.set_xlabel(f"{unit} ({CLOCKS[samples.clocks[series.workload]]})", loc="left",
                        color="#555555")
    figure.savefig(path, metadata={"Date": None, "Creator": None})
