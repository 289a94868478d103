"""Time and memory at three sizes, as rows of a Markdown table. Linux only."""

import argparse
import ctypes
import gc
import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import oddlens

SIZES = (1_000, 70_000, 800_000)
SHORT_SECONDS = 0.25
M_ARENA_MAX = -8
LIBC = ctypes.CDLL(None)
LIBC.mallopt(M_ARENA_MAX, 1)  # Other threads' heaps keep what was freed, and would hide its reuse.


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The most that the work added to the process."""

    def __str__(self):
        seconds = f"{self.seconds:.2g}" if self.seconds < 1 else f"{self.seconds:.1f}"
        return f"{seconds} s, {self.megabytes:,.0f} MB"


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument(
        "--cpu",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
        help="count processor time, for a busy machine",
    )
    return parser


def dataset_of(values, labels):
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "data.npz"), x=values, y=labels)
        return oddlens.load(path)


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def cost_of(work, clock):
    """The cost and the result of `work`."""
    # Memory that earlier work freed would otherwise be used again unseen.
    gc.collect()
    gc.freeze()
    LIBC.malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, started = _megabytes("VmRSS"), clock()
    result = work()
    return Cost(clock() - started, max(0.0, _megabytes("VmHWM") - before)), result


def steady_cost_of(work, clock):
    """Short work runs twice, and the better time counts."""
    cost = cost_of(work, clock)[0]
    return min(cost, cost_of(work, clock)[0]) if cost.seconds < SHORT_SECONDS else cost


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_heading(first, sizes, *more):
    titles = [first, *(f"{size:,}" for size in sizes), "Time per 10×", "Memory per 10×", *more]
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_costs(name, sizes, costs, *more):
    """Growth is between the last two sizes, scaled to ten times the samples. A cost may be a remark."""
    growth = ["", ""]
    if len(costs) > 1 and all(isinstance(cost, Cost) for cost in costs[-2:]):
        (small, large), scale = costs[-2:], 10 * sizes[-2] / sizes[-1]
        ratios = large.seconds / small.seconds, max(1, large.megabytes) / max(1, small.megabytes)
        growth = [f"{scale * ratio:.1f}×" for ratio in ratios]
    print_row(name, *costs, *growth, *more)
