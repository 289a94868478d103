"""Timing, peak memory and reporting for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time

from oddlens.jobs import available_threads

THREADS = available_threads()


def timed(work, repeats=1):
    """The best time in seconds, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - started)
    return best, result


def run_python(*arguments):
    """Seconds and peak resident megabytes of a new interpreter. Linux only."""
    # A child's peak starts at its parent's size, so a small interpreter stands between them.
    launcher = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run([sys.executable, *sys.argv[2:]], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss,"
        " file=open(sys.argv[1], 'w'))"
    )
    with tempfile.NamedTemporaryFile("r") as figures:
        subprocess.run([sys.executable, "-c", launcher, figures.name, *map(os.fspath, arguments)], check=True)
        seconds, kilobytes = map(float, figures.read().split())
    return seconds, kilobytes * 1024 / 1e6


def report(work, ours, peer_name, peer, extra=""):
    print(f"| {work} | {ours:.3g} s | {peer_name} {peer:.3g} s | {peer / ours:.1f}× | {extra} |", flush=True)
