"""One table gives the same data however it was saved, or a message that names the cause."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from datetime import date
from xml.sax.saxutils import escape

import duckdb
import numpy as np
import pytest
import xlsxwriter

from made_tables import HEADER, as_text, expected_values, plants, saved, workbook
from oddlens.data import ChoiceNeeded, load
from oddlens.data.tables import read_text_columns, text
from oddlens.errors import Cancelled, InputError
from oddlens.jobs import Job

ROWS = plants()
CLEAN = as_text(ROWS)


def numbers(groups, mark, form="{}"):
    return dict.fromkeys((1, 2), lambda x: form.format(f"{x:,}".translate({44: groups, 46: mark})))


def dated(form):
    return as_text(ROWS, spell={4: lambda day: day.strftime(form)})


def serial(day):
    return (day - date(1899, 12, 30)).days


WAYS = {
    "clean": CLEAN,
    "tabs": as_text(ROWS, delimiter="\t"),
    "bars": as_text(ROWS, delimiter="|"),
    "sep line": "sep=;\r\n" + as_text(ROWS, delimiter=";"),
    "decimal commas": as_text(ROWS, spell=numbers("", ","), delimiter=";"),
    "quoted decimal commas": as_text(ROWS, spell=numbers("", ",")),
    "German": as_text(ROWS, spell=numbers(".", ",", "{} €"), delimiter=";"),
    "French": as_text(ROWS, spell=numbers("\u202f", ","), delimiter=";"),
    "Swiss": as_text(ROWS, spell=numbers("'", ".", "CHF {}"), delimiter=";"),
    "American": as_text(ROWS, spell=numbers(",", ".", "${}")),
    "accounting": as_text(ROWS, spell={1: lambda x: f"({-x})" if x < 0 else x}),
    "per cent": as_text(ROWS, spell={3: "{:.0%}".format}),
    "Unicode minus": as_text(ROWS, spell={1: lambda x: str(x).replace("-", "−")}),
    "scientific": as_text(ROWS, spell={2: "{:.10E}".format}),
    "all quoted": as_text(ROWS, quoting=1),
    "spaces": as_text(ROWS, [f" {name} " for name in HEADER], dict.fromkeys(range(8), " {} ".format)),
    "CRLF": as_text(ROWS, lineterminator="\r\n"),
    "CR": as_text(ROWS, lineterminator="\r", quoting=1),
    "no last line end": CLEAN.rstrip(),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Plants, spring 2024\nOperator:,Ann\n\n" + CLEAN,
    "empty rows": "\n" + as_text([*ROWS[:9], [], [""] * 8, *ROWS[9:], [""] * 8]),
    "at B3": as_text([[""] * 9, [""] * 9, ["", *HEADER], *(["", *row] for row in ROWS)], None),
    "empty column": as_text([[*row[:2], "", *row[2:], ""] for row in [HEADER, *ROWS]], None),
    "totals and notes": CLEAN + "Total,1.5,99\n\nSource: our own field work\n",
    "units": as_text([["", "g", "EUR", "", "", "", "", ""], *ROWS]),
    "repeated header": as_text([*ROWS[:9], HEADER, *ROWS[9:]]),
    "repeated and blank names": as_text(ROWS, ["sample id", "w", "w", "", *HEADER[4:]]),
    **{
        form: dated(form)
        for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d")
    },
    "a unit in each cell": as_text(ROWS, spell={1: "{} kg".format, 2: "{:,}m²".format}),
    "dashes for units": as_text([["", "-", "-", "-", "", "", "", ""], *ROWS]),
    "saved index": as_text([[at % 20, *row] for at, row in enumerate(ROWS)], ["", *HEADER]),
    "serial dates": as_text(ROWS, [*HEADER[:4], "Date", *HEADER[5:]], {4: serial}),
    "some serial dates": as_text(ROWS, spell={4: lambda day: serial(day) if day.day % 2 else day}),
    "compact dates": as_text(ROWS, [*HEADER[:4], "Date", *HEADER[5:]], {4: "{:%Y%m%d}".format}),
    "midnight": dated("%Y-%m-%dT00:00:00Z"),
}


def assert_is_plants(dataset, rows=ROWS):
    np.testing.assert_allclose(dataset.values, expected_values(rows), rtol=1e-12)
    assert [dataset.class_name(label) for label in dataset.labels] == [row[7] for row in rows]
    assert list(dataset.ids) == [row[0] for row in rows]
    assert dataset.table.features[4].levels == tuple(sorted({row[5] for row in rows}))


@pytest.mark.parametrize("way", WAYS)
def test_text_saved_in_any_way(tmp_path, way):
    assert_is_plants(load(saved(tmp_path, WAYS[way], "it's [1]*.txt" if way == "clean" else "a.csv")))


def test_without_a_header(tmp_path):
    path = saved(tmp_path, as_text(ROWS, None))
    assert_is_plants(load(path, label="column 8"))


@pytest.mark.parametrize(
    "way", ["plain", "title", "empty row", "word", "new level", "German", "commas", "CRLF"]
)
def test_large_files_match_small_ones(tmp_path, monkeypatch, way):
    rows = plants(21_000 if way in ("word", "new level") else 1500)
    rows[1013][1] = np.nan if way in ("word", "commas") else 1.5
    rows[1013][5] = "Ulm" if way == "new level" else "Köln"
    content = {
        "title": lambda: "Plants\n\n" + as_text(rows) + "Total,5\n",
        "empty row": lambda: as_text([[], *rows[:700], [""] * 8, [], *rows[700:-2], [], *rows[-2:], []]),
        "commas": lambda: as_text(rows, spell=numbers("", ","), delimiter=";").replace(";nan;", ";lost;"),
        "German": lambda: as_text(rows, spell=numbers(".", ","), delimiter=";"),
        "CRLF": lambda: as_text(rows, lineterminator="\r\n"),
    }.get(way, lambda: as_text(rows).replace(",nan,", ",lost,"))()
    monkeypatch.setattr(text, "LARGE_BYTES", 0)
    dataset = load(saved(tmp_path, content))
    assert_is_plants(dataset, rows)
    assert ("'lost' in row 1015" in " ".join(dataset.notices)) == (way in ("word", "commas"))
    if way == "empty row":
        assert dataset.table.place(700) == "row 705 of table.csv" and "3 empty rows" in dataset.notices[0]


@pytest.mark.parametrize("mark", ".,")
def test_a_wide_table_with_one_word(tmp_path, mark):
    values = np.random.default_rng(0).normal(size=(1100, 70)).round(2)
    values[513, 60] = np.nan
    content = as_text(values.tolist(), None, delimiter=";").replace(".", mark).replace("nan", "lost")
    dataset = load(saved(tmp_path, content))
    np.testing.assert_array_equal(dataset.values, values)
    assert "'column 61': 'lost' in row 514" in " ".join(dataset.notices)


def test_levels_with_marks_among_decimal_commas(tmp_path):
    rows = [[f"{at},5", ("a.b", "a,b", "z")[at % 3]] for at in range(21_000)]
    dataset = load(saved(tmp_path, as_text(rows, ["x", "site"], delimiter=";")))
    levels = dataset.table.features[1].levels
    assert [[str(x).replace(".", ","), levels[int(code)]] for x, code in dataset.values.tolist()] == rows


def test_workbook(tmp_path):
    as_typed = [[*row[:2], f"{row[2]:,}" if at % 2 else row[2], *row[3:]] for at, row in enumerate(ROWS)]
    sheets = {"Read me": [["Hello"]], "Data": [["Plants"], [], HEADER, *as_typed, [], ["Mean", 1.5]]}
    dataset = load(workbook(tmp_path / "a.xlsx", sheets, corner=(2, 1)))
    assert_is_plants(dataset)
    assert (dataset.table.sheet, dataset.table.sheets) == ("Data", ("Read me", "Data"))
    assert dataset.table.place(0) == "row 6 of a.xlsx"


def test_merged_and_error_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["weight", 1.5, 2.5, 4, 3])
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
        sheet.write_column(0, 1, ["class", "", "", "", "b"])
        sheet.merge_range(1, 1, 3, 1, "a")
    dataset = load(tmp_path / "a.xlsx")
    assert dataset.labels.tolist() == [0, 0, 0, 1] and "'#DIV/0!' in row 3" in " ".join(dataset.notices)


def test_equal_sheets_are_asked_about(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"A": [HEADER, *ROWS[:25]], "B": [HEADER, *ROWS]})
    with pytest.raises(ChoiceNeeded) as asked:
        load(path)
    assert (asked.value.option, list(asked.value.choices)) == ("sheet", ["A", "B"])
    assert_is_plants(load(path, sheet="B"))


def test_notes_are_no_rival_to_a_small_table(tmp_path):
    notes = [[f"Remark {at}", "See the protocol"] for at in range(90)]
    sheets = {"Read me": [["Plants"], ["By Ann"]], "How": notes, "A": [["Title"], [], HEADER, *ROWS]}
    assert_is_plants(load(workbook(tmp_path / "a.xlsx", sheets)))
    with pytest.raises(ChoiceNeeded) as asked:
        load(workbook(tmp_path / "b.xlsx", sheets | {"B": [HEADER, *ROWS]}))
    assert list(asked.value.choices.items())[:2] == [(name, "30 rows, 8 columns") for name in "AB"]


def test_nested_fields_are_columns(tmp_path):
    rows = [{"it's": {"a": at / 2, 'b"': {"c": -at}}, "v": [at, 1.5 * at]} for at in (1, 5, 2)]
    rows[0]["it's"].pop("a")
    path = saved(tmp_path, "\n".join(map(json.dumps, rows)), "a.jsonl")
    duckdb.read_json(str(path)).write_parquet(str(tmp_path / "a.parquet"))
    for dataset in (load(path), load(tmp_path / "a.parquet")):
        found = dict(zip(dataset.column_names, dataset.values[1], strict=True))
        assert found == {"it's.a": 2.5, "it's.b\".c": -5, "v.0": 5, "v.1": 7.5}


@pytest.mark.parametrize("copies", [1, 200])
@pytest.mark.parametrize(
    ("last", "is_data"),
    [
        ("Max,30,170", True),
        ("Max,41,", True),
        ("Total,35,200", True),
        ("SD,30,170", True),
        ("Max,40,180", False),
        ("Total,{0},", False),
        ("Mean,30,170\nMax,1,1", False),
        ("\nMax,30,170", False),
    ],
)
def test_a_name_is_not_a_summary(tmp_path, copies, last, is_data):
    is_data &= (last, copies) != ("Max,41,", 200)  # The unseen middle may hold that maximum.
    content = "name,age,height\n" + "Ann,20,160\nBo,40,180\nCy,30,175\n" * copies + last.format(90 * copies)
    assert len(load(saved(tmp_path, content))) == 3 * copies + is_data


@pytest.mark.parametrize("word", ["bœuf", "crème", "España", "Ørsted", "città"])
def test_tiny_western_files(tmp_path, word):
    assert read_text_columns(f"dish,price\n{word},1\n".encode("cp1252"), "a.csv")["dish"] == [word]


@pytest.mark.parametrize("ends", [("\n", "\r\n"), ("\r\n", "\n")])
def test_a_line_break_in_the_first_cell(tmp_path, monkeypatch, ends):
    content = f'a,b{ends[0]}"x{ends[1]}y",1{ends[0]}' + f"z,2{ends[0]}" * 500
    for large in (text.LARGE_BYTES, 0):
        monkeypatch.setattr(text, "LARGE_BYTES", large)
        assert load(saved(tmp_path, content)).values[:, 1].sum() == 1001


def test_open_document(tmp_path):
    cell = '<table:table-cell office:value-type="string" office:string-value="{}"/>'
    quoting = {'"': "&quot;", "\n": "&#10;"}
    rows = ("".join(cell.format(escape(str(c), quoting)) for c in row) for row in [HEADER, *ROWS])
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<office:body><table:table table:name="S">{body}</table:table></office:body>'
        )
    assert_is_plants(load(tmp_path / "a.ods"))


def test_json_lines_and_parquet(tmp_path):
    lines = "\n".join(json.dumps(dict(zip(HEADER, row, strict=True)), default=str) for row in ROWS)
    assert_is_plants(load(path := saved(tmp_path, lines, "a.jsonl")))
    duckdb.read_json(str(path)).write_parquet(str(tmp_path / "a.parquet"))
    assert_is_plants(load(tmp_path / "a.parquet"))


@pytest.mark.parametrize(
    ("content", "option", "answer", "first"),
    [
        ("a;b\n1.234;1\n2.500;2\n", "decimal", "comma", 1234),
        ("a\tb\n1,234\t1\n2,500\t2\n", "decimal", "comma", 1.234),
        ("a,b\n01/02/1970,1\n03/04/1970,2\n", "dates", "day-first", 31),
        ("a,b\n01/02/1970,1\n03/04/1970,2\n", "dates", "month-first", 1),
    ],
)
def test_ambiguous_cells_are_asked_about(tmp_path, content, option, answer, first):
    with pytest.raises(ChoiceNeeded, match=rf"(?s)column 'a', row 2 of table.csv.*--{option} {answer}"):
        load(path := saved(tmp_path, content))
    assert load(path, **{option: answer}).values[0, 0] == first


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("weight\n1,5\n2,25\n3\n", [[1.5], [2.25], [3]]),
        ("# made up\n 1.5  2\n 3.5  4\n 0.5  1\n", [[1.5, 2], [3.5, 4], [0.5, 1]]),
        (",0,1\n0,1.5,2\n1,3.5,4\n2,0.5,1\n3,1,1\n4,2,7\n", [[1.5, 2], [3.5, 4], [0.5, 1], [1, 1], [2, 7]]),
        ("country,2019,2020\nA,5,2\nB,3,4\nC,1,1\n", [[5, 2], [3, 4], [1, 1]]),
        ("a,b\n(g),(cm)\n5,2\n3,4\n1,1\n", [[5, 2], [3, 4], [1, 1]]),
        ("a,b,c\n5,,\n3,4,1\n1,1,2\n7\n", [[5, np.nan, np.nan], [3, 4, 1], [1, 1, 2], [7, np.nan, np.nan]]),
    ],
)
def test_unusual_layouts(tmp_path, content, values):
    np.testing.assert_array_equal(load(saved(tmp_path, content)).values, values)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "\nlength,width,depth,mass,day\n1,2,3,4,5\n2,3,4,5,6\n", "two tables"),
        ("a,b,,c,d\n1,2,,3,4\n2,5,,1,1\n4,4,,,\n", "two tables"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 .* 3 cells"),
        ('a,b\n1,2\n3,"4\n6,7\n', "Row 3 .* never closed"),
        ("a,b\n", "no rows"),
        ("\n\n", "empty"),
        (b"PAR1\x15\x00broken", "damaged"),
        ('{"a": 1}\n{"a": ', "damaged"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged"),
        ("1," * 60_000 + "\n" + "2," * 60_000, "limit is 50,000"),
    ],
    ids=range(10),
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load(saved(tmp_path, content))


def test_workbook_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("oddlens.data.tables.workbook.MOST_WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to"):
        load(workbook(tmp_path / "a.xlsx", {"A": [HEADER, *ROWS]}))


def test_cancelling(tmp_path):
    job = Job(lambda _: job.cancel())
    with pytest.raises(Cancelled):
        load(saved(tmp_path, CLEAN), job=job)


def test_text_columns_stay_as_typed():
    content = b"file;label\na.png;007\nb.png;NA\n"
    assert read_text_columns(content, "labels.csv") == {"file": ["a.png", "b.png"], "label": ["007", "NA"]}


def test_the_copy_that_a_killed_reader_left_is_deleted_by_the_next(tmp_path, monkeypatch):
    path, scratch = saved(tmp_path, as_text(plants())), tmp_path / "scratch"
    scratch.mkdir()
    dying = (
        "import os, oddlens; from oddlens.data.tables.database import database\n"
        "with database('', oddlens.Job()) as base: base.store('cells.csv', b'private'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", dying], env={**os.environ, "TMPDIR": str(scratch)}, check=True)
    assert [file.read_bytes() for file in scratch.glob("*/*")] == [b"private"]
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert len(load(path)) == 30
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("site", ["Köln", 'Große "Höhe",\nWest'])
def test_a_column_read_alone_equals_that_of_the_rows(tmp_path, site, ending):
    rows = [[*row[:5], site, *row[6:]] for row in plants(600)]
    (cells,) = load(saved(tmp_path, as_text(rows, lineterminator=ending))).table.parts
    for at in (0, 5, 7):
        assert list(cells.column(at)) == [row[at] for row in rows]
