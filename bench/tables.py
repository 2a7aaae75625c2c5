# SPDX-License-Identifier: GPL-2.0
"""The benchmark's tables, in Markdown that reads well in a terminal too."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from samples import HEADLINES, RIVALS, Headline, Samples, Series, Spread

Rows = Iterator[list[str]]

CLOCKS = {"icount": "emulated, instructions", "wall": "emulated, wall time", "native": "native"}
NAMES = RIVALS | {
    "highpri": "WQ_HIGHPRI workqueue",
    "tpool-rt": "tpool, rt_priority=1",
    "tpool-poll": "tpool, poll_us=20",
}
METRICS = {
    "p50_ns": "p50 wait (µs)",
    "p99_ns": "p99 wait (µs)",
    "backlog": "longest backlog",
    "refused_percent": "refused (%)",
    "task_bytes": "bytes per task",
    "pool_bytes": "per pool with no worker",
    "worker_bytes": "per idle worker",
    "wakeups": "wake-ups in 30 s",
    "threads": "threads watched",
}
MOST_GROWTH = 2
EXTREMES = [
    Headline("rounds of 64, on 64 workers", Series("workers", 64, "tpool", "task_ns")),
    Headline("8 producers", Series("producers", 8, "tpool", "task_ns")),
    Headline("a million queued, by priority", Series("queue", 1_000_000, "priority", "task_ns")),
]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def ratio(spread: Spread) -> str:
    digits = 2 if spread.median < 10 else 0
    return "{0:.{3}f}x ({1:.{3}f}-{2:.{3}f})".format(*spread, digits)


def headlines(samples: Samples) -> list[Headline]:
    return [headline for headline in HEADLINES if headline.series in samples]


def costs(samples: Samples) -> Rows:
    yield ["workload", "clock", "unit", "tpool", *RIVALS.values()]
    for headline in headlines(samples):
        series = headline.series
        unit = {"percent": "%", "task_ns": "ns per task"}.get(series.metric, "ns")
        yield [headline.title, CLOCKS[samples.clocks[series.workload]], unit,
               *(number(samples.value(series._replace(rival=rival)))
                 for rival in (series.rival, *RIVALS))]


def floors(samples: Samples, headline: Headline) -> dict[str, bool]:
    """The floors are for the emulator's clocks."""
    series = headline.series
    met = {}
    if samples.clocks[series.workload] == "native":
        return {}
    if headline.speedup:
        met[f"{headline.speedup}x"] = samples.speedup(series, "unbound").median >= headline.speedup
    if headline.at_most < math.inf:
        unit = "%" if series.metric == "percent" else " ns"
        met[f"{headline.at_most}{unit}"] = samples.value(series) <= headline.at_most
    if headline.beats:
        met[f"beats {headline.beats}"] = samples.speedup(series, headline.beats).median > 1
    return met


def ratios(samples: Samples) -> Rows:
    yield ["workload", "floor", "met", *RIVALS.values()]
    for headline in headlines(samples):
        met = floors(samples, headline)
        yield [headline.title, ", ".join(met),
               ", ".join("yes" if m else "NO" for m in met.values()),
               *(ratio(samples.speedup(headline.series, rival)) for rival in RIVALS)]


def losses(samples: Samples) -> Rows:
    yield ["workload", "tpool loses to", "tpool's speed against it"]
    for headline in HEADLINES + EXTREMES:
        for rival, name in RIVALS.items():
            if headline.series._replace(rival=rival) not in samples:
                continue
            speedup = samples.speedup(headline.series, rival).median
            if speedup < 1:
                yield [headline.title, name, f"{speedup:.3f}x"]


def rivals_of(measured: list[Series]) -> list[str]:
    """tpool's variants come first."""
    return sorted({series.rival for series in measured},
                  key=lambda rival: (rival in RIVALS or rival == "highpri", rival))


def by_size(workload: str, heading: str, samples: Samples) -> Rows:
    measured = samples.of_workload(workload)
    rivals = rivals_of(measured)
    yield [heading, *(NAMES.get(rival, rival) for rival in rivals)]
    for size in sorted({series.size for series in measured}):
        yield [f"{size:,}", *(number(samples.value(Series(workload, size, rival, "task_ns")))
                              for rival in rivals)]


def by_metric(workload: str, samples: Samples) -> Rows:
    measured = samples.of_workload(workload)
    metrics = [metric for metric in METRICS if any(s.metric == metric for s in measured)]
    yield ["", *(METRICS[metric] for metric in metrics)]
    for rival in rivals_of(measured):
        size = measured[0].size
        yield [NAMES.get(rival, rival),
               *(number(samples.value(Series(workload, size, rival, metric))
                        / (1000 if metric.endswith("_ns") else 1)) for metric in metrics)]


def irqs_off(samples: Samples, series: Series) -> str:
    return number(samples.value(series._replace(metric="irqs_off_ns")) / 1000)


def endings(samples: Samples) -> Rows:
    yield ["ending", "order", "ns per task of 100,000", "of 1,000,000", "growth",
           f"within {MOST_GROWTH}x", "interrupts off (µs)"]
    for workload in ("cancel", "evict", "drop"):
        for order in ("fifo", "lifo", "priority"):
            long = Series(workload, 1_000_000, order, "task_ns")
            if long in samples:
                few, many = samples.value(long._replace(size=100_000)), samples.value(long)
                yield [workload, order, number(few), number(many), f"{many / few:.2f}x",
                       "yes" if many <= MOST_GROWTH * few else "NO", irqs_off(samples, long)]


def crowds(samples: Samples) -> Rows:
    yield ["event", "", "ns for each", "interrupts off (µs)"]
    for workload, event in (("shutdown", "idle workers leave"), ("timed", "timed tasks fall due")):
        for series in samples.of_workload(workload):
            if series.metric == "task_ns":
                yield [f"{series.size:,} {event}", series.rival, number(samples.value(series)),
                       irqs_off(samples, series)]


TABLES: dict[str, tuple[str, Callable[[Samples], Rows]]] = {
    "costs": ("Costs", costs),
    "ratios": ("Each rival's cost over tpool's: median (range)", ratios),
    "losses": ("Where tpool loses", losses),
    "workers": ("ns per task, in rounds of 64", partial(by_size, "workers", "workers")),
    "producers": ("ns per empty task", partial(by_size, "producers", "producers")),
    "queue": ("ns per task, queued and then run", partial(by_size, "queue", "queue length")),
    "memory": ("Memory", partial(by_metric, "memory")),
    "idle": ("An idle pool", partial(by_metric, "idle")),
    "overload": ("Twice the sustainable rate", partial(by_metric, "overload")),
    "wakeup": ("From an interrupt, beside CPU hogs", partial(by_metric, "wakeup")),
    "endings": ("Long queues that do not run", endings),
    "crowds": ("Many at once", crowds),
}


def render(name: str, samples: Samples) -> str:
    """The table, or nothing if none of its rows was measured."""
    heading, *rows = TABLES[name][1](samples)
    if not rows:
        return ""
    widths = [max(3, *map(len, column)) for column in zip(heading, *rows)]
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n"
                   for row in [heading, ["-" * width for width in widths], *rows])
