import numpy as np
import pytest

from naive_detectors import distances, points_of
from oddlens.detectors.pairs import each_table
from oddlens.jobs import Job


@pytest.mark.parametrize("columns", [1, 7, 90])
@pytest.mark.parametrize("kind", [bool, np.uint8, np.float32, np.float64])
def test_tables_hold_the_distances_also_of_equal_close_and_wild_rows(kind, columns):
    random = np.random.default_rng(0)
    values = random.integers(2 if kind is bool else 256, size=(400, columns)).astype(kind)
    if values.dtype.kind == "f":
        values += 1e4
        values[1], values[-1] = values[0] * (1 + 1e-6), 1e20
    found = each_table(lambda table: table, points_of(values), points_of(values[:300]), Job())
    np.testing.assert_allclose(found, distances(values, values[:300]), rtol=1e-11)
