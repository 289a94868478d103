"""Reading each format, exporting it with 1% removed, and the command on it, at three sizes.

Inputs are written into FOLDER once, and kept. An xls sheet ends at 65,535 rows, so that stands for 70,000.
"""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from format_writers import MOST_XLS_ROWS, WRITERS, source
from growth import SIZES, Cost, cost_of, parser_for, print_costs, print_heading
from measure import run_python

import oddlens

COMMAND_SIZE = SIZES[1]
NOT_EXPORTED = ("ods", "xls", "labelled-folder", "images.zip")
"""These are written as xlsx and image-folder are, and take as long."""


def read_and_export(path, clock):
    reading, dataset = cost_of(partial(oddlens.load, path), clock)
    if path.parent.name in NOT_EXPORTED:
        return reading, ""
    random = np.random.default_rng(0)
    scores = {key: random.normal(size=len(dataset)) for key in ("overall", "wrong-label")}
    export = partial(oddlens.export_cleaned, oddlens.Analysis(dataset, scores=scores))
    with tempfile.TemporaryDirectory() as scratch:
        return reading, cost_of(lambda: export(Path(scratch, "out"), remove_top=len(dataset) // 100), clock)[
            0
        ]


def after_warming_up(small, paths, clock):
    return [read_and_export(path, clock) for path in (small, *paths)][1:]


def main(folder, kinds, sizes, clock):
    exports = {}
    print_heading("Reading", sizes, f"`oddlens score` at {COMMAND_SIZE:,}")
    for kind in kinds:
        held = [size for size in sizes if kind != "xls" or size < 2 * MOST_XLS_ROWS]
        paths = [source(folder, kind, size) for size in held]
        # A new process, since libraries keep the memory that they once needed.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            costs = process.submit(after_warming_up, source(folder, kind, SIZES[0]), paths, clock).result()
        readings, exports[kind] = zip(*costs, *[("", "")] * (len(sizes) - len(held)), strict=True)
        command = "-m", "oddlens", "score", source(folder, kind, COMMAND_SIZE), "--detectors", "hbos"
        print_costs(kind, sizes, readings, Cost(*run_python(*command)))
    print_heading("Export", sizes)
    for kind, costs in exports.items():
        if kind not in NOT_EXPORTED:
            print_costs(kind, sizes, costs)


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("formats", nargs="*", default=list(WRITERS), help=", ".join(WRITERS))
    given = parser.parse_args()
    main(given.folder, given.formats, given.sizes, given.clock)
