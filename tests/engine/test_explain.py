"""Which cells are said to make a row unusual."""

import numpy as np

import oddlens
from made_data import blobs, dataset
from oddlens.explain.cells import Profile


def test_each_kind_of_odd_cell_is_named_with_its_classs_usual_value(tmp_path):
    rows = [
        [f"{(10 if at % 2 else 140) + at % 5 / 10 - 0.2:.1f}", f"{5 + at % 7 / 10}", ("teal", "red")[at % 2],
         f"2024-03-{14 + at % 3}", "ab"[at % 2]]
        for at in range(210)
    ]  # fmt: skip
    rows[1][0], rows[3][2], rows[5][1], rows[7][1], rows[9][3] = "140", "teal", "", "tall", "2042-03-15"
    rows[2][0] = "7"
    path = tmp_path / "pets.csv"
    path.write_text("\n".join(["weight,height,colour,seen,class", *map(",".join, rows)]))
    profile = Profile(oddlens.load(path))
    said = {
        at: [(f.phrase, f.typical) for f in found] for at in range(210) if (found := profile.findings(at))
    }
    assert said == {
        1: [("weight is 14× this class's usual", "10")],
        2: [("weight is 1/20 of this class's usual", "140")],
        3: [("colour 'teal' is rare in this class", "red")],
        5: [("height is blank", "5.3")],
        7: [("height 'tall' is not a usable number", "5.3")],
        9: [("seen is much later than this class's usual", "2024-03-15")],
    }


def test_tiny_classes_and_columns_without_spread():
    values = np.c_[np.full(40, 3.0), np.arange(40) % 4, np.full(40, np.nan)]
    values[5, 0], values[0, 1] = 3.5, -80
    profile = Profile(dataset(values, np.arange(40) > 1))
    assert [(at, finding.phrase) for at in range(40) for finding in profile.findings(at)] == [
        (0, "column 2 is far below this table's usual"),
        (5, "column 1 is far above this class's usual"),
    ]


def test_ordinary_rows_are_seldom_marked_however_wide_and_units_do_not_matter():
    values, labels = blobs(600, columns=300)
    values[0, 200] += 9
    plain, scaled = (Profile(dataset(v, labels)) for v in (values, values * 1e-4 + 50))
    marked = [[finding.column for finding in plain.findings(at)] for at in range(600)]
    assert marked[0][0] == 200 and sum(map(bool, marked)) < 30
    assert marked == [[finding.column for finding in scaled.findings(at)] for at in range(600)]
