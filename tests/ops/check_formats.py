# SPDX-License-Identifier: GPL-2.0
"""Checks the values in what print-formats.sh sent out, from the folder that holds it."""

import json
import re
from pathlib import Path

names = sorted(Path("names").read_text().split())
pools = {pool["name"]: pool for pool in json.loads(Path("busybox/list --json").read_text())}
assert sorted(pools) == names, pools
assert pools["*"]["stats"]["completed"] == 256
assert pools["10"]["queue_capacity"] == "unbounded"

shown = json.loads(Path("busybox/show --json 1e1").read_text())
assert shown == pools["1e1"]
assert (shown["nice"], shown["cpus"], shown["queue_capacity"]) == (-5, "0", 7), shown
assert shown["allow_core_timeout"] is True

# Names are ASCII with no newline, so their labels are JSON strings too.
series = r'^tpool_(\w+)\{pool=("(?:[^"\\]|\\.)*")(.*)\} (\S+)$'
metrics = {
    (name + labels, json.loads(pool)): float(value)
    for name, pool, labels, value in re.findall(series, Path("busybox/metrics").read_text(), re.M)
}
assert sorted({pool for _, pool in metrics}) == names
for name, pool in pools.items():
    assert metrics["completed_total", name] == pool["stats"]["completed"], name
    assert metrics["max_threads", name] == pool["max_size"], name
assert metrics["queue_capacity", "10"] == float("inf")

# About two of the 256 tasks are sampled, and each sleeps for 3 ms.
samples = metrics["sampled_run_seconds_count", "*"]
assert 1 <= samples <= 3, samples
assert metrics['sampled_run_seconds_bucket,le="0.002048"', "*"] == 0
assert metrics['sampled_run_seconds_bucket,le="+Inf"', "*"] == samples
assert metrics["sampled_run_seconds_sum", "*"] >= 0.003 * samples
