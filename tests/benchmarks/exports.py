"""How long an export of 800,000 arrays, a million rows and 100,000 files takes, with 1% removed."""

import sys
import tempfile
import time
from io import BytesIO
from pathlib import Path

import duckdb
import numpy as np
from PIL import Image

from oddlens import Analysis, load
from oddlens.export import export

RANDOM = np.random.default_rng(0)


def arrays(folder):
    count = 800_000
    np.savez(
        folder / "a.npz", x=RANDOM.integers(256, size=(count, 16, 16), dtype="u1"), y=np.arange(count) % 10
    )
    return folder / "a.npz"


def rows(folder):
    columns = ", ".join(f"round(random() - 0.5, 4) AS c{at}" for at in range(10))
    table = duckdb.sql(f"SELECT 'r' || i AS id, {columns}, i % 10 AS label FROM range(1000000) t(i)")
    table.to_csv(str(folder / "a.csv"))
    return folder / "a.csv"


def files(folder):
    Image.fromarray(RANDOM.integers(256, size=(16, 16), dtype="u1")).save(content := BytesIO(), "PNG")
    for label in range(10):
        (home := folder / "images" / str(label)).mkdir(parents=True)
        for at in range(10_000):
            (home / f"{at}.png").write_bytes(content.getvalue())
    return folder / "images"


def main():
    for make in (arrays, rows, files):
        if sys.argv[1:] and make.__name__ not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            dataset = load(make(Path(scratch)))
            scores = {key: RANDOM.normal(size=len(dataset)) for key in ("overall", "wrong-label")}
            wall, processor = time.perf_counter(), time.process_time()
            export(Analysis(dataset, scores=scores), Path(scratch, "out"), remove_top=len(dataset) // 100)
            wall, processor = time.perf_counter() - wall, time.process_time() - processor
            print(f"{len(dataset):,} {make.__name__}: {wall:.1f} s, {processor:.1f} s of processor time")


if __name__ == "__main__":
    main()
