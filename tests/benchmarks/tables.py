"""From a CSV file to rows that are ready to score, beside DuckDB reading it into a table.

Usage: python tests/benchmarks/tables.py
"""

import tempfile
from pathlib import Path

import duckdb
import numpy as np
from measure import THREADS, report, timed

import oddlens
from oddlens.features import extract
from oddlens.jobs import Job
from oddlens.settings import Settings

MIXED = """
    SELECT 'S' || i AS id, round(random() * 100, 3) AS weight, round(random(), 4) AS share,
        (random() * 1000)::INT AS count, round(random() * 9, 2) AS length, round(random() * 9, 2) AS width,
        ['north', 'south', 'west'][i % 3 + 1] AS site, ['cat', 'dog'][i % 2 + 1] AS label
    FROM range(1000000) rows(i)
"""


def read_alone(path):
    with duckdb.connect(config={"threads": THREADS}) as connection:
        connection.execute("CREATE TABLE rows AS FROM read_csv(?)", [str(path)])


def compare(work, path, clean=None):
    ours, _ = timed(lambda: extract(oddlens.load(path), Settings(), Job()), 3)
    peer, _ = timed(lambda: read_alone(clean or path), 3)
    report(work, ours, "DuckDB", peer, f"{ours / peer:.2f} times DuckDB's time")


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        duckdb.sql(MIXED).write_csv(str(path))
        compare("1,000,000 rows of numbers, text and an identifier", path)
        lines = path.read_text().replace(",", ";").replace(".", ",").splitlines()
        lines[900_123] = "S;lost;" + lines[900_123].split(";", 2)[2]
        lines[1000::200_000] = [""] * 5
        (untidy := Path(folder, "untidy.csv")).write_text("\n".join(lines))
        compare("The same with decimal commas, empty rows and a stray word", untidy, path)
        digits = oddlens.sample()
        np.savetxt(path, np.column_stack([digits.labels, digits.values.reshape(-1, 784)]), "%d", ",")
        compare("10,000 digits in 785 columns", path)
        np.savetxt(path, np.random.default_rng(0).normal(size=(500, 5000)), "%.4f", ",")
        compare("500 rows of 5,000 columns", path)


if __name__ == "__main__":
    main()
