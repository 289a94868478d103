"""Tables and arrays come out as they went in."""

import gzip
import json
from datetime import date, datetime

import duckdb
import h5py
import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from made_exports import decided, names_of
from made_tables import as_text, plants, saved, workbook
from oddlens import InputError, load, open_session, save_session
from oddlens.export import export
from oddlens.review.decisions import REMOVE


def cleaned(source, choices, gone=True, **options):
    """The exported data's folder, by way of a session. It must reopen to the decided labels."""
    data, out = load(source, **options), source.parent / "out"
    save_session(decided(data, choices), source.parent / "session.h5")
    if gone:
        source.rename(source.with_name("moved"))
    export(open_session(source.parent / "session.h5"), out)
    expected = [choices.get(at, name) for at, name in enumerate(names_of(data))]
    assert names_of(load(out)) == [name for name in expected if name != REMOVE]
    return out / "data"


@pytest.mark.parametrize("count", [30, 9000])
@pytest.mark.parametrize(
    ("delimiter", "newline", "encoding"),
    [(",", "\n", "utf-8"), (";", "\r\n", "cp1252"), ("\t", "\r\n", "utf-16"), (",", "\r\n", "utf-8-sig")],
)
def test_text_keeps_its_form_and_cells(tmp_path, count, delimiter, newline, encoding):
    def content(rows, guard):
        spell = {7: lambda label: guard * label.startswith("=") + label}
        spell |= {at: lambda v: str(v).replace(".", ",") for at in (1, 2, 3) if delimiter == ";"}
        table = as_text(rows, spell=spell, delimiter=delimiter, lineterminator=newline)
        return f"Plants of 2024{newline}{newline}{table}".encode(encoding)

    rows = plants(count)
    source = saved(tmp_path, content(rows, ""))
    folder = cleaned(source, {0: "1.10", 2: REMOVE, 5: "a; new, one", count - 1: REMOVE})
    rows[0][7], rows[5][7] = "1.10", "a; new, one"
    assert (folder / "table.csv").read_bytes() == content(rows[:2] + rows[3:-1], "'")


@pytest.mark.parametrize("count", [10, 30_000])
def test_formulas_become_text_and_negative_numbers_stay(tmp_path, count):
    notes = {"-2+3": "'", "@SUM(A1)": "'", " =A1": "'", "+x": "'", "a-b": "", "-": "", "-5%": "", "-1e-3": ""}
    lines = [(f"-{at}.50,{at % 2},", [*notes][at % len(notes)]) for at in range(count)]
    source = saved(
        tmp_path,
        gzip.compress("".join(["x,label,note\n", *(f"{a}{b}\n" for a, b in lines)]).encode()),
        "t.csv.gz",
    )
    text = gzip.decompress((cleaned(source, {}) / "t.csv.gz").read_bytes()).decode()
    assert text.splitlines()[1:] == [a + notes[b] + b for a, b in lines]


def test_a_test_table_and_chosen_roles_reopen(tmp_path):
    rows = "".join(f"{at % 3},{at * 7 % 11}.5,{at * 5 % 7}.25\n" for at in range(12))
    (tmp_path / "other").mkdir()
    test = saved(tmp_path / "other", "a,x,y\n" + rows)
    folder = cleaned(saved(tmp_path, "a,x,y\n" + rows), {1: REMOVE}, test=test, label="a")
    assert (folder / "table (2).csv").read_bytes() == test.read_bytes()
    assert load(folder.parent).test_count == 12
    assert not load(folder.parent, no_label=True).classes


def test_a_label_that_the_encoding_lacks_is_refused(tmp_path):
    with pytest.raises(InputError, match="cp1252"):
        cleaned(saved(tmp_path, as_text(plants()).encode("cp1252")), {0: "猫"})


def test_a_workbook_keeps_types_titles_and_place(tmp_path):
    def sheet(path):
        found = CalamineWorkbook.from_path(path).get_sheet_by_name("Data", load_merged_cells=False)
        return found.to_python(skip_empty_area=False)

    rows = [
        [
            f"{at:03}",
            at * -1.1,
            date(2024, 1, at + 1),
            datetime(2024, 1, 2, at, 30),
            at < 4,
            "=A1",
            "12",
            at % 3,
        ]
        for at in range(12)
    ]
    top = [["Title"], [], ["id", "x", "day", "when", "ok", "note", "code", "class"]]
    source = workbook(tmp_path / "t.xlsx", {"Data": top + rows}, corner=(1, 1))
    expected = sheet(source)
    folder = cleaned(source, {0: "2", 1: REMOVE, 2: "007"})
    expected[4][8], expected[6][8] = 2.0, "007"
    assert repr(sheet(folder / "t.xlsx")) == repr(expected[:5] + expected[6:])


@pytest.mark.parametrize(("label", "kind"), [("2", "SMALLINT"), ("it's new", "VARCHAR")])
def test_parquet_keeps_its_types(tmp_path, label, kind):
    columns = """(i / 7)::FLOAT AS x, (i * 1.10)::DECIMAL(9, 2) AS price,
        ['', NULL, '=1'][i % 3 + 1] AS note,
        DATE '2024-01-01' + i::INT AS day, [i / 2, i % 5] AS v,
        {'a': i % 4, 'label': (i % 3)::SMALLINT} AS m"""
    duckdb.sql(f"SELECT {columns} FROM range(20) t(i)").to_parquet(str(tmp_path / "t.parquet"))
    before = duckdb.read_parquet(str(tmp_path / "t.parquet"))
    types, rows = list(map(str, before.types)), before.fetchall()
    folder = cleaned(tmp_path / "t.parquet", {0: label, 1: REMOVE}, label="m.label")
    after = duckdb.read_parquet(str(folder / "t.parquet"))
    assert list(map(str, after.types)) == [name.replace("SMALLINT", kind) for name in types]
    assert [row[:-1] for row in after.fetchall()] == [row[:-1] for row in rows[:1] + rows[2:]]


@pytest.mark.parametrize(
    "joined", [lambda rows: "\n".join(rows) + "\n", lambda rows: "[\n" + ",\n".join(rows) + "\n]\n"]
)
def test_json_rows_stay_as_typed(tmp_path, joined):
    rows = [f'{{"x": {at}.10, "code": "007", "tags": ["{{", null], "label": {at % 2}}}' for at in range(9)]
    folder = cleaned(saved(tmp_path, joined(rows), "t.json"), {0: "1", 1: REMOVE, 2: "new"})
    rows[:3] = rows[0].replace(": 0}", ": 1}"), rows[2].replace(": 0}", ': "new"}')
    assert (folder / "t.json").read_text() == joined(rows)


LABELS = {
    "int8": lambda y: (y * 2 - 1).astype("i1"),
    "column": lambda y: y[:, None].astype("f4"),
    "one-hot": lambda y: np.eye(4, dtype="f4")[y],
    "text": lambda y: np.array(["a", "bb", "c"])[y],
    "bytes": lambda y: np.array([b"a", b"bb", b"c"])[y],
    "flags": lambda y: y == 1,
}


@pytest.mark.parametrize("gone", [False, True])
@pytest.mark.parametrize("encode", LABELS.values(), ids=LABELS)
def test_npz_keeps_names_types_and_label_encoding(tmp_path, encode, gone):
    x, y = np.random.default_rng(0).random((14, 3, 5, 5)).astype("f2"), np.arange(14) % 3
    arrays = {"X_train": x[:9], "y_train": encode(y[:9]), "X_test": x[9:], "y_test": encode(y[9:])}
    others = {"weights_train": np.arange(9.0), "names": np.array(["p", "q"]), "version": np.array(3)}
    np.savez_compressed(tmp_path / "a.npz", **arrays, **others)
    second = names_of(load(tmp_path / "a.npz"))[1]
    found = np.load(cleaned(tmp_path / "a.npz", {0: second, 4: REMOVE}, gone) / "a.npz")
    y[0] = 1
    expected = arrays | {"y_train": encode(y[:9])} | ({} if gone else others)
    assert set(found) == set(expected)
    for name, array in expected.items():
        array = np.delete(array, 4, axis=0) if name.endswith("train") else array
        np.testing.assert_array_equal(found[name], array, strict=True)


@pytest.mark.parametrize("encode", LABELS.values(), ids=LABELS)
def test_a_new_class_fits_into_any_labels(tmp_path, encode):
    np.savez(tmp_path / "a.npz", x=np.arange(18.0).reshape(9, 2), y=encode(np.arange(9) % 3))
    assert len(np.load(cleaned(tmp_path / "a.npz", {0: "a new class"}, gone=False) / "a.npz")["y"]) == 9


@pytest.mark.parametrize("gone", [False, True])
def test_hdf5_keeps_groups_text_and_attributes(tmp_path, gone):
    x = np.arange(40, dtype=">i2").reshape(10, 4)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("train/data", data=x, compression="gzip").attrs["unit"] = "mm"
        file["train/target"], file["train/who"], file["about"] = ["é", "b"] * 5, list("abcdefghij"), "text"
    with h5py.File(cleaned(tmp_path / "a.h5", {0: REMOVE, 1: "é"}, gone) / "a.h5") as file:
        np.testing.assert_array_equal(file["train/data"][:], x[1:], strict=True)
        if not gone:
            assert (file["train/data"].attrs["unit"], file["train/data"].compression) == ("mm", "gzip")
            assert (b"".join(file["train/who"]), file["about"][()]) == (b"bcdefghij", b"text")


@pytest.mark.parametrize("gone", [False, True])
def test_idx_and_npy_stay_what_they_were(tmp_path, gone):
    def idx(array):
        return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()

    x, y = np.arange(160, dtype="u1").reshape(10, 4, 4), np.arange(10, dtype="u1") % 2
    (source := tmp_path / "digits").mkdir()
    for part in ("train", "t10k"):
        saved(source, gzip.compress(idx(x)), f"{part}-images-idx3-ubyte.gz")
        saved(source, idx(y), f"{part}-labels-idx1-ubyte")
    folder = cleaned(source, {0: REMOVE}, gone)
    assert gzip.decompress((folder / "train-images-idx3-ubyte.gz").read_bytes()) == idx(x[1:])
    assert (folder / "t10k-labels-idx1-ubyte").read_bytes() == idx(y)

    np.save(source := folder.parent / "a.npy", np.asfortranarray(x))
    np.testing.assert_array_equal(np.load(cleaned(source, {0: REMOVE}, False) / "a.npy"), x[1:], strict=True)


def test_an_export_cannot_point_outside_itself(tmp_path):
    saved(tmp_path, json.dumps({"data": "data/../../x.csv"}), "oddlens-export.json")
    with pytest.raises(InputError, match="not as Oddlens wrote it"):
        load(tmp_path)
