"""What a table's columns are taken for, and what becomes of their cells."""

import numpy as np
import pytest
from typer.testing import CliRunner

import oddlens
from made_tables import HEADER, as_text, plants, saved
from oddlens.cli.commands import app
from oddlens.data import UNLABELLED, Role, load, with_roles
from oddlens.errors import InputError

COUNT = 60
_random = np.random.default_rng(1)


def measured():
    return _random.normal(5, 1, COUNT).round(3)


def cycle(*items):
    return [items[at % len(items)] for at in range(COUNT)]


def table_of(folder, columns, **options):
    return load(saved(folder, as_text(zip(*columns.values(), strict=True), list(columns))), **options)


COLUMNS = {
    "": (range(COUNT), "identifier"),
    "PassengerId": (_random.permutation(900)[:COUNT], "identifier"),
    "Name": ([f"Smith, Mr. No{at}" for at in range(COUNT)], "identifier"),
    "Subject": (cycle(*range(1, 13)), "group"),
    "salary": (_random.permutation(90_000)[:COUNT] + 100_000, "number"),
    "lipid": (measured(), "number"),
    "Pclass": (cycle(1, 2, 3), "number"),
    "zip": (cycle(10115, 80331), "category"),
    "plot": (cycle("01", "02", "10"), "category"),
    "treatment": (cycle("drug", "placebo", "None"), "category"),
    "date": (cycle("2024-01-05", "2024-02-01"), "date"),
    "notes": (cycle("", "", "tube cracked", ""), "ignored"),
    "unit": (cycle("mg"), "ignored"),
    "Ticket": ([f"PC {at}" if at % 4 == 0 else 300_000 + 7 * at for at in range(COUNT)], "identifier"),
    "__index_level_0__": (cycle(5, 3, 90), "identifier"),
    "dose": (cycle("5 mg", "10 mg", "20 mg", "control"), "category"),
    "stay": (cycle("1 day", "2 days"), "number"),
    "spare": (cycle(""), "ignored"),
    "Cabin": ([f"C{at}" if at % 2 else "" for at in range(COUNT)], "ignored"),
    "target": (measured(), "number"),
    "is_outlier": (cycle("no", "no", "yes"), "truth"),
    "Survived": (cycle(0, 1), "label"),
}


def test_guesses(tmp_path):
    dataset = table_of(tmp_path, {name: cells for name, (cells, _) in COLUMNS.items()})
    guessed = {column.name: column.role for column in dataset.table.columns}
    assert guessed == {name or "column 1": role for name, (_, role) in COLUMNS.items()}
    assert dataset.truth.tolist() == cycle(False, False, True) and dataset.classes == ("0", "1")
    assert len(set(dataset.groups)) == 12 and dataset.groups[0] == dataset.groups[12]
    assert dataset.ids[3] == str(COLUMNS["PassengerId"][0][3])


@pytest.mark.parametrize(
    ("last", "cells", "classes"),
    [
        ("kind", cycle("a", "b"), 2),
        ("sex", cycle("f", "m"), 0),
        ("rooms", cycle(1, 2), 0),
        ("y", measured(), 0),
    ],
)
def test_only_plain_labels_are_guessed(tmp_path, last, cells, classes):
    assert len(table_of(tmp_path, {"a": measured(), "b": measured(), last: cells}).classes) == classes


def test_bad_cells_keep_their_rows_and_are_reported(tmp_path):
    cells = [*measured()[:-5], "", "inf", "broken", "#DIV/0!", "NA"]
    dataset = table_of(tmp_path, {"a": cells, "b": measured(), "class": cycle("Cat", "cat ", "dog", "")})
    assert np.isnan(dataset.values[:, 0]).tolist() == [False] * (COUNT - 5) + [True] * 5
    assert len(dataset.classes) == 2 and (dataset.labels == UNLABELLED).sum() == COUNT / 4
    for words in (
        "'inf' in row 58",
        "'broken' in row 59",
        "'#DIV/0!' in row 60",
        "5 in 'a'",
        "one class",
        "15 samples",
    ):
        assert words in " ".join(dataset.notices)


def test_another_unit_is_never_read_as_the_usual_one(tmp_path):
    dataset = table_of(tmp_path, {"mass": [*(f"{x} kg" for x in measured()[1:]), "500 g"], "b": measured()})
    assert np.isnan(dataset.values[:, 0]).sum() == 1 and "'500 g' in row 61" in dataset.notices[0]
    with pytest.raises(InputError, match=r"in lb in test\.csv, but in kg"):
        load(tmp_path / "table.csv", test=saved(tmp_path, "mass,b\n3 lb,1\n4 lb,2\n", "test.csv"))


def test_levels_typed_almost_alike_are_one(tmp_path):
    dataset = table_of(tmp_path, {"state": cycle("OK", "OK", "ok.", "\uff2f\uff2b", "bad"), "b": measured()})
    assert dataset.table.features[0].levels == ("bad", "OK") and "'ok.'" in dataset.notices[0]


def test_a_table_without_features_opens_but_is_not_analysed(tmp_path):
    dataset = load(saved(tmp_path, "name\nAnn\nBo\nCy\n"))
    with pytest.raises(InputError, match="no column to compare"):
        oddlens.analyse(dataset, detectors="knn")
    assert with_roles(dataset, {"name": Role.category}).values.shape == (3, 1)


def test_a_sparse_column_is_not_taken_for_empty(tmp_path):
    rows = [[at % 7, 2.5 + at if at in (13, 14) else ""] for at in range(5000)]
    dataset = load(saved(tmp_path, as_text(rows, ["a", "b"])))
    assert np.nansum(dataset.values[:, 1]) == 32


def test_roles_change_in_a_session_without_its_source(tmp_path):
    rows = plants()
    path = saved(tmp_path, as_text(rows))
    oddlens.save_session(oddlens.analyse(load(path), study=False, detectors="hbos"), tmp_path / "s.h5")
    path.unlink()
    dataset = oddlens.open_session(tmp_path / "s.h5").dataset
    assert dataset.table.cells(np.array([29, 2])) == [[*map(str, rows[29])], [*map(str, rows[2])]]
    assert dataset.ids[np.array([0])].tolist() == ["007"]
    changed = with_roles(with_roles(dataset, {"price": Role.ignored}), {"site": Role.label})
    assert changed.column_names == ("weight", "share", "taken", "ok", "species") and len(changed.classes) == 3
    assert not with_roles(dataset, {"species": Role.ignored}).classes


def test_the_command_prints_the_roles(tmp_path):
    path = saved(tmp_path, as_text(plants()))
    options = ["--role", "site=group", "--scaling", "robust", "--detectors", "hbos"]
    printed = CliRunner().invoke(app, ["score", str(path), *options], catch_exceptions=False).stdout
    assert "group:      site\n" in printed and "label:      species (by its name)" in printed


def test_empty_rows_are_not_the_most_normal(tmp_path):
    columns = {"id": range(COUNT), "a": ["", *measured()[1:]], "b": ["", *measured()[1:]]}
    analysis = oddlens.analyse(table_of(tmp_path, columns), study=False, detectors="knn")
    assert len(analysis.dataset) == COUNT and analysis.ranking("knn")[-1] != 0


def test_equal_rows_and_close_large_numbers(tmp_path):
    assert table_of(tmp_path, {"a": cycle(1.5), "b": cycle(2)}).values.shape == (COUNT, 2)
    close = [1e6 + at / 10 for at in range(COUNT)]
    assert table_of(tmp_path, {"a": close}).values.ravel().tolist() == close


def test_options_name_columns(tmp_path):
    path = saved(tmp_path, as_text(plants()))
    dataset = load(path, no_label=True, truth="OK", ignore=["taken"], roles={"site": Role.group})
    assert dataset.column_names == ("weight", "price", "share") and not dataset.classes
    assert dataset.truth.sum() == 8
    with pytest.raises(InputError, match=r"no column 'colour'\. It has: 'sample id'"):
        load(path, label="colour")
    with pytest.raises(InputError, match=r"row 2 of table\.csv has 'Köln'"):
        load(path, truth="site")


def test_a_test_set_has_the_same_columns_in_any_order(tmp_path):
    rows = plants(40)
    whole, train = load(saved(tmp_path, as_text(rows), "whole.csv")), saved(tmp_path, as_text(rows[:30]))
    test = saved(tmp_path, as_text([row[::-1] for row in rows[30:]], HEADER[::-1], delimiter=";"), "test.csv")
    joined = load(train, test=test)
    np.testing.assert_array_equal(joined.values, whole.values)
    assert (joined.test_count, joined.labels.tolist(), joined.ids[39]) == (10, whole.labels.tolist(), "046")
    assert joined.table.cells(np.array([35])) == whole.table.cells(np.array([35]))
    with pytest.raises(InputError, match="lacks these columns: 'share'"):
        load(train, test=saved(tmp_path, as_text([row[:3] for row in rows], HEADER[:3]), "test.csv"))


@pytest.mark.parametrize("way", ["header", "label first", "label last", "array"])
def test_pixel_columns_are_images(tmp_path, way):
    digits = oddlens.sample()
    images, labels = digits.values[:80], digits.labels[:80]
    flat = images.reshape(80, -1)
    if way == "array":
        np.savez(path := tmp_path / "a.npz", X=flat, y=labels)
    else:
        header = ["label", *(f"pixel{at}" for at in range(784))] if way == "header" else None
        path = saved(
            tmp_path,
            as_text(np.column_stack([flat, labels] if way == "label last" else [labels, flat]), header),
        )
    dataset = load(path)
    np.testing.assert_array_equal(dataset.values, images, strict=True)
    assert [dataset.class_name(label) for label in dataset.labels] == [*map(str, labels)]


@pytest.mark.parametrize("kind", ["noise", "spectra", "one factor"])
def test_a_square_number_of_columns_is_not_enough(tmp_path, kind):
    noise = np.random.default_rng(0).normal(size=(200, 100))
    rows = {"noise": noise, "spectra": noise.cumsum(axis=1), "one factor": noise + 3 * noise[:, :1]}[kind]
    np.save(tmp_path / "a.npy", np.rint((rows - rows.min()) / np.ptp(rows) * 255))
    assert not load(tmp_path / "a.npy").is_images
