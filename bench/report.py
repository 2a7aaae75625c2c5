#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Prints the tables for a file of the benchmark's samples."""

import argparse
import re
import sys
from pathlib import Path

import tables
from samples import Samples


def draw(samples: Samples, path: Path) -> None:
    import chart  # only a chart needs matplotlib

    chart.draw(samples, path)


def publish(samples: Samples, docs: Path) -> None:
    manual = docs / "performance.md"
    text = manual.read_text()
    for name in tables.TABLES:
        table = tables.render(name, samples)
        if not table and name != "losses":
            raise ValueError(f"nothing was measured for the table '{name}'")
        marked = re.search(f"<!-- table: {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if not marked:
            raise ValueError(f"{manual} has no place for the table '{name}'")
        table = table or "None in this run.\n"
        text = f"{text[:marked.start(1)]}\n{table}\n{text[marked.end(1):]}"
    draw(samples, docs / "bench.svg")
    samples.write(docs / "bench.csv")
    manual.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="the output of bench/measure")
    parser.add_argument("--chart", type=Path, help="draw the chart in this SVG or PNG file")
    parser.add_argument("--publish", type=Path, metavar="DOCS",
                        help="rewrite the manual's tables, samples and chart in this folder")
    arguments = parser.parse_args()

    try:
        samples = Samples(arguments.samples)
        for name, (title, _) in tables.TABLES.items():
            if table := tables.render(name, samples):
                print(f"\n{title}\n\n{table}", end="")
        if set(samples.clocks.values()) != {"native"}:
            print("\nAll emulated. On the instruction clock, 1 ns is one instruction.")
        if arguments.chart:
            draw(samples, arguments.chart)
        if arguments.publish:
            publish(samples, arguments.publish)
    except KeyError as error:
        sys.exit(f"error: {arguments.samples} lacks {error}")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
