# SPDX-License-Identifier: GPL-2.0
"""The benchmark's tables, in Markdown that reads well in a terminal too."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median, quantiles

from samples import Clock, Series

Rows = Iterator[list[str]]

RIVALS = {
    "unbound": "unbound workqueue",
    "percpu": "per-CPU workqueue",
    "kthread_worker": "kthread_worker",
    "thread": "thread per task",
}
NAMES = {
    "tpool": "tpool",
    "tpool-batch": "tpool, batches of 16",
    "tpool-poll": "tpool, poll_us=20",
    "tpool-rt": "tpool, rt_priority=1",
    "tpool-cpu": "tpool, per CPU",
    "tpool-strict": "tpool, per CPU, strict",
    "fifo": "fifo",
    "lifo": "lifo",
    "priority": "priority",
    "highpri": "WQ_HIGHPRI workqueue",
    **RIVALS,
    "alone": "one CPU alone",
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
SHAPES = {
    "empty task": Series("empty", 2, "tpool"),
    "in batches of 16": Series("empty", 2, "tpool-batch"),
    "initialised for each use": Series("init", 2, "tpool"),
    "in a group": Series("group", 2, "tpool"),
    "future": Series("future", 2, "tpool"),
    "with a run hook": Series("hook", 2, "tpool"),
    "LIFO": Series("lifo", 2, "tpool"),
    "priority order": Series("priority", 2, "tpool"),
    "`block` at capacity 64": Series("block", 2, "tpool"),
    "rounds of 64": Series("rounds", 2, "tpool"),
    "rounds of 64, 8 workers": Series("workers", 8, "tpool"),
    "rounds of 64, 64 workers": Series("workers", 64, "tpool"),
    "overhead on 10 µs (%)": Series("overhead", 10, "tpool", "percent"),
    "burst of 64 sleepers": Series("burst", 64, "tpool", "total_ns"),
    "1 producer": Series("producers", 1, "tpool"),
    "1 producer, per CPU": Series("producers", 1, "tpool-cpu"),
    "1 producer, strict": Series("producers", 1, "tpool-strict"),
    "2 producers": Series("producers", 2, "tpool"),
    "2 producers, per CPU": Series("producers", 2, "tpool-cpu"),
    "2 producers, strict": Series("producers", 2, "tpool-strict"),
    "round trip": Series("roundtrip", 2, "tpool", "p50_ns"),
    "round trip, `poll_us=20`": Series("roundtrip", 2, "tpool-poll", "p50_ns"),
    "round trip, per CPU": Series("roundtrip", 2, "tpool-cpu", "p50_ns"),
    "round trip, strict": Series("roundtrip", 2, "tpool-strict", "p50_ns"),
}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def times(ratio: float) -> str:
    """A loss is bold."""
    text = f"{ratio:,.{2 if ratio < 10 else 0}f}x"
    return f"**{text}**" if round(ratio, 2) < 1 else text


def cost(clock: Clock, series: Series, divisor: float = 1) -> str:
    return clock.cell(lambda view: view.value(series), lambda value: number(value / divisor))


def speed(clock: Clock, series: Series, rival: str) -> str:
    return clock.cell(lambda view: view.speed(series, rival), times)


def costs(clock: Clock) -> Rows:
    yield ["shape", "tpool", *RIVALS.values()]
    for title, series in SHAPES.items():
        yield [title, *(cost(clock, series._replace(rival=rival))
                        for rival in (series.rival, *RIVALS) if cost(clock, series))]


def speeds(clock: Clock) -> Rows:
    yield ["shape", "instructions" if clock.name == "icount" else "ns", *RIVALS.values()]
    for title, series in SHAPES.items():
        yield [title, cost(clock, series), *(speed(clock, series, rival) for rival in RIVALS)]


def of_workload(clock: Clock, workload: str) -> list[Series]:
    return [series for series in clock.series() if series.workload == workload]


def rivals_of(measured: list[Series]) -> list[str]:
    return [rival for rival in NAMES if any(series.rival == rival for series in measured)]


def work(clock: Clock) -> Rows:
    measured = of_workload(clock, "work")
    sizes = sorted({series.size for series in measured})
    yield ["", *(f"{size} µs" for size in sizes)]
    for rival in rivals_of(measured):
        if rival != "alone":
            yield [NAMES[rival],
                   *(speed(clock, Series("work", size, rival), "alone") for size in sizes)]


def by_size(workload: str, heading: str, clock: Clock) -> Rows:
    measured = of_workload(clock, workload)
    rivals = rivals_of(measured)
    yield [heading, *(NAMES[rival] for rival in rivals)]
    for size in sorted({series.size for series in measured}):
        yield [f"{size:,}", *(cost(clock, Series(workload, size, rival)) for rival in rivals)]


def by_metric(workload: str, clock: Clock) -> Rows:
    measured = of_workload(clock, workload)
    metrics = [metric for metric in METRICS if any(s.metric == metric for s in measured)]
    yield ["", *(METRICS[metric] for metric in metrics)]
    for rival in rivals_of(measured):
        yield [NAMES[rival], *(cost(clock, Series(workload, measured[0].size, rival, metric),
                                    1000 if metric.endswith("_ns") else 1) for metric in metrics)]


def irqs_off(clock: Clock, series: Series) -> str:
    return cost(clock, series._replace(metric="irqs_off_ns"), 1000)


def endings(clock: Clock) -> Rows:
    yield ["ending", "order", "per task of 100,000", "of 1,000,000", "interrupts off (µs)"]
    for workload in ("cancel", "evict", "drop"):
        for order in rivals_of(of_workload(clock, workload)):
            long = Series(workload, 1_000_000, order)
            yield [workload, order, cost(clock, long._replace(size=100_000)), cost(clock, long),
                   irqs_off(clock, long)]


def crowds(clock: Clock) -> Rows:
    yield ["event", "", "for each", "interrupts off (µs)"]
    for workload, event in (("shutdown", "idle workers leave"), ("timed", "timed tasks fall due")):
        for series in of_workload(clock, workload):
            if series.metric == "task_ns":
                yield [f"{series.size:,} {event}", series.rival, cost(clock, series),
                       irqs_off(clock, series)]


def places(clock: Clock) -> Rows:
    """The spread is that of the median series: its interquartile range over its median."""
    yield ["cores", "samples", "a line's round trip (ns)", "typical spread"]
    for view in clock.views:
        if view.line_ns:
            quartiles = [quantiles(values) for values in view.values.values() if len(values) > 3]
            spreads = [(high - low) / middle for low, middle, high in quartiles if middle]
            yield [view.place, f"{len(view.line_ns) // 2:,}", number(median(view.line_ns)),
                   f"{median(spreads):.0%}" if spreads else ""]
    if clock.unplaced:
        yield ["moved or preempted: not used", f"{clock.unplaced:,}"]


def brief(clock: Clock) -> Rows:
    yield ["workload", "pool", "metric", "value"]
    for series in sorted(clock.series()):
        yield [f"{series.workload}:{series.size}", series.rival, series.metric, cost(clock, series)]


TABLES: dict[str, tuple[str, Callable[[Clock], Rows]]] = {
    "costs": ("Costs in ns", costs),
    "speeds": ("tpool's cost, and its speed against each rival", speeds),
    "work": ("Speed against one CPU alone", work),
    "workers": ("ns per task, in rounds of 64", partial(by_size, "workers", "workers")),
    "producers": ("ns per empty task", partial(by_size, "producers", "producers")),
    "queue": ("ns per task, queued and then run", partial(by_size, "queue", "queue length")),
    "memory": ("Memory", partial(by_metric, "memory")),
    "idle": ("An idle pool", partial(by_metric, "idle")),
    "overload": ("Twice the sustainable rate", partial(by_metric, "overload")),
    "wakeup": ("From an interrupt, beside CPU hogs", partial(by_metric, "wakeup")),
    "endings": ("Long queues that do not run", endings),
    "crowds": ("Many at once", crowds),
    "places": ("Where the cores were", places),
}


def render(table: Rows) -> str:
    """The table without its empty rows and columns, or nothing if that is all of them."""
    heading = next(table)
    rows = [row + [""] * (len(heading) - len(row)) for row in table if any(row[1:])]
    if not rows:
        return ""
    columns = [column for column in zip(heading, *rows) if any(column[1:])]
    widths = [max(3, *map(len, column)) for column in columns]
    top, *body = zip(*columns)
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n"
                   for row in [top, ["-" * width for width in widths], *body])
