#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Shares out each figure of one boot among the functions that executed its instructions."""

import argparse
from bisect import bisect
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

LEAST_SHARE = 0.005


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="the output of bench/measure")
    parser.add_argument("counts", type=Path, help="the output of count.c")
    parser.add_argument("symbols", type=Path, help="the guest's /proc/kallsyms")
    arguments = parser.parse_args()

    symbols = sorted((int(address, 16), " ".join(name)) for address, _, *name
                     in map(str.split, arguments.symbols.read_text().splitlines()))
    addresses = [address for address, _ in symbols]
    profiles: dict[str, Counter[str]] = defaultdict(Counter)
    values = defaultdict(list)
    for row, counts in zip(arguments.samples.read_text().splitlines(),
                           arguments.counts.read_text().splitlines(), strict=True):
        _, _, workload, size, rival, metric, value = row.split(",")
        title = f"{workload}:{size} {rival} {metric}"
        values[title].append(float(value))
        for word in counts.split():
            address, count = word.split(":")
            profiles[title][symbols[bisect(addresses, int(address, 16)) - 1][1]] += int(count)

    for title, profile in sorted(profiles.items()):
        figure, total = mean(values[title]), profile.total()
        print(f"\n{title} {figure:,.0f}")
        for function, executed in profile.most_common():
            if (share := executed / total) >= LEAST_SHARE:
                print(f"{share * figure:12,.1f} {share:6.1%}  {function}")


if __name__ == "__main__":
    main()
