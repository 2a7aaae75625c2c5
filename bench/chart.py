# SPDX-License-Identifier: GPL-2.0
"""Draws a panel of bars for each of the main workloads."""

from pathlib import Path

import matplotlib  # type: ignore[import]
from matplotlib.axes import Axes  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]

from samples import CLOCKS, Clock, Series
from tables import NAMES, number

# For the cores near, and far.
OURS, THEIRS = ("#1f6fb2", "#8fbbe0"), ("#7d858e", "#c5cad0")
# A thread per task would flatten the other bars.
DRAWN = [rival for rival in NAMES if rival not in ("thread", "tpool-batch")]
MOST_PANELS = 4

PANELS = {
    "Empty tasks from 1 producer": Series("producers", 1, "tpool"),
    "Empty tasks from 2 producers": Series("producers", 2, "tpool"),
    "Submit and wait": Series("roundtrip", 2, "tpool", "p50_ns"),
    "10 µs tasks from 1 producer": Series("work", 10, "tpool"),
    "Empty tasks": Series("empty", 2, "tpool"),
    "64 tasks and a flush": Series("rounds", 2, "tpool"),
}


def draw_panel(axes: Axes, clock: Clock, series: Series) -> None:
    rivals = [rival for rival in DRAWN if series._replace(rival=rival) in clock.series()]
    height = 0.84 / len(clock.views)
    for row, rival in enumerate(rivals):
        for index, view in enumerate(clock.views):
            if value := view.value(series._replace(rival=rival)):
                middle = row - 0.42 + (index + 0.5) * height
                shades = OURS if rival.startswith("tpool") else THEIRS
                axes.barh(middle, value, height, color=shades[index], clip_on=False)
                axes.text(value, middle, f" {number(value)}", va="center", fontsize=8)
    axes.set_yticks(range(len(rivals)), [NAMES[rival] for rival in rivals])
    axes.set(xticks=[], ylim=(len(rivals) - 0.5, -0.5), xmargin=0.15)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw(clock: Clock, path: Path) -> None:
    titles = [title for title in PANELS if PANELS[title] in clock.series()][:MOST_PANELS]
    if not titles:
        raise ValueError("none of the chart's workloads was measured")
    lines = (len(titles) + 1) // 2
    matplotlib.rcParams.update({"font.size": 9, "svg.hashsalt": "tpool", "svg.fonttype": "none"})
    figure = Figure(figsize=(9, 0.5 + 2.6 * lines), layout="constrained", facecolor="white")
    shades = "; dark with the cores near, light with them far" if len(clock.views) > 1 else ""
    figure.suptitle(f"ns per task ({CLOCKS[clock.name]}): shorter is better{shades}")

    for place, title in enumerate(titles, 1):
        axes = figure.add_subplot(lines, 2, place)
        axes.set_title(title, loc="left", fontsize=10, weight="bold")
        draw_panel(axes, clock, PANELS[title])
    figure.savefig(path, metadata={"Date": None, "Creator": None})
