#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Prints the tables for a file of the benchmark's samples."""

import argparse
import re
import sys
from pathlib import Path

import samples
import tables
from samples import CLOCKS, Clock

PLACE = re.compile(r"(<!-- table: (\w+) (\w+) -->\n).*?(?=<!-- end -->)", re.DOTALL)


def draw(clock: Clock, path: Path) -> None:
    import chart  # only a chart needs matplotlib

    chart.draw(clock, path)


def publish(clocks: dict[str, Clock], docs: Path) -> None:
    """Leaves the tables of a clock that was not measured as they are."""
    def fill(place: re.Match[str]) -> str:
        marker, clock, name = place.groups()
        if clock not in clocks:
            return place[0]
        table = tables.render(tables.TABLES[name][1](clocks[clock]))
        if not table:
            raise ValueError(f"nothing was measured for the table '{clock} {name}'")
        return f"{marker}\n{table}\n"

    manual = docs / "performance.md"
    text = PLACE.sub(fill, manual.read_text())
    if "native" in clocks:
        draw(clocks["native"], docs / "bench.svg")
    manual.write_text(text)


def show(clock: Clock, brief: bool) -> None:
    legend = CLOCKS[clock.name]
    if clock.name == "icount":
        legend += ": 1 ns is one instruction"
    elif len(clock.views) > 1:
        legend += ": with the cores near / far"
    print(f"\n## {legend}")
    chosen = [("Medians", tables.brief), tables.TABLES["places"]]
    for title, rows in chosen if brief else tables.TABLES.values():
        if table := tables.render(rows(clock)):
            print(f"\n{title}\n\n{table}", end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="the output of bench/measure")
    parser.add_argument("--brief", action="store_true", help="print a line for each series")
    parser.add_argument("--chart", type=Path, help="draw the chart in this SVG or PNG file")
    parser.add_argument("--publish", type=Path, metavar="DOCS",
                        help="rewrite the manual's tables and chart in this folder")
    arguments = parser.parse_args()

    try:
        clocks = samples.read(arguments.samples)
        for clock in clocks.values():
            show(clock, arguments.brief)
        if arguments.chart:
            draw(next(iter(clocks.values())), arguments.chart)
        if arguments.publish:
            publish(clocks, arguments.publish)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
