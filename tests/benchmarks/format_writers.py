"""Made-up data in every format that Oddlens reads: 16×16 images, or a table of seven columns."""

import gzip
import os
from functools import partial
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import duckdb
import h5py
import numpy as np
from PIL import Image

DISTINCT_FILES = 1000
MOST_XLS_ROWS = 65_535
TABLE = """
    SELECT 'S' || i AS id, round(random() * 100, 3) AS weight, round(random(), 4) AS share,
        (random() * 1000)::INT AS count, round(random() * 9, 2) AS length,
        ['north', 'south', 'west'][i % 3 + 1] AS site, 'class ' || i % 10 AS label
    FROM range({}) rows(i)
"""
ODS = "application/vnd.oasis.opendocument.spreadsheet"
OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns"


def images(count):
    pixels = np.random.default_rng(0).integers(256, size=(count, 16, 16), dtype=np.uint8)
    return pixels, (np.arange(count) % 10).astype(np.uint8)


def npz(path, count, save=np.savez):
    save(path, **dict(zip("xy", images(count), strict=True)))


def npy(path, count):
    np.save(path, images(count)[0])


def hdf5(path, count):
    with h5py.File(path, "w") as file:
        file["x"], file["y"] = images(count)


def idx(path, count, suffix="", pack=bytes):
    path.mkdir()
    for name, values in zip(("images-idx3", "labels-idx1"), images(count), strict=True):
        header = np.array([0x800 + values.ndim, *values.shape], ">u4").tobytes()
        (path / f"train-{name}-ubyte{suffix}").write_bytes(pack(header + values.tobytes()))


def by_duckdb(path, count, options=""):
    duckdb.execute(f"COPY ({TABLE.format(count)}) TO ? {options}", [str(path)])


def rows(count):
    table = duckdb.sql(TABLE.format(count))
    return [table.columns, *table.fetchall()]


def xlsx(path, count):
    import xlsxwriter

    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows(count)):
            sheet.write_row(at, 0, row)


def xls(path, count):
    import xlwt

    sheet = (book := xlwt.Workbook()).add_sheet("Sheet1")
    for at, row in enumerate(rows(min(count, MOST_XLS_ROWS))):
        for column, value in enumerate(row):
            sheet.write(at, column, value)
    book.save(str(path))


def ods(path, count):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    spaces = " ".join(f'xmlns:{name}="{OPEN_DOCUMENT}:{name}:1.0"' for name in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows(count))
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("mimetype", ODS)
        archive.writestr("META-INF/manifest.xml", f'<manifest xmlns="{OPEN_DOCUMENT}:manifest:1.0"/>')
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Sheet1">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def pngs():
    for pixels in images(DISTINCT_FILES)[0]:
        Image.fromarray(pixels).save(content := BytesIO(), "PNG")
        yield content.getvalue()


def image_folder(path, count):
    """Most files are hard links, which take no room."""
    for label in range(10):
        (path / str(label)).mkdir(parents=True)
    names = [f"{path}/{at % 10}/{at}.png" for at in range(count)]
    for name, content in zip(names, pngs(), strict=False):
        (path / name).write_bytes(content)
    for at in range(DISTINCT_FILES, count):
        os.link(names[at % DISTINCT_FILES], names[at])


def labelled_folder(path, count):
    image_folder(path, count)
    lines = (f"{at % 10}/{at}.png,class {at % 5}\n" for at in range(count))
    (path / "labels.csv").write_text("file,label\n" + "".join(lines))


def image_zip(path, count):
    contents = list(pngs())
    with ZipFile(path, "w") as archive:
        for at in range(count):
            archive.writestr(f"{at % 10}/{at}.png", contents[at % DISTINCT_FILES])


WRITERS = {
    "npz": npz,
    "compressed.npz": partial(npz, save=np.savez_compressed),
    "npy": npy,
    "h5": hdf5,
    "idx": idx,
    "gzipped-idx": partial(idx, suffix=".gz", pack=partial(gzip.compress, compresslevel=1)),
    "csv": by_duckdb,
    "csv.gz": by_duckdb,
    "parquet": by_duckdb,
    "jsonl": partial(by_duckdb, options="(FORMAT json)"),
    "json": partial(by_duckdb, options="(FORMAT json, ARRAY true)"),
    "xlsx": xlsx,
    "ods": ods,
    "xls": xls,
    "image-folder": image_folder,
    "labelled-folder": labelled_folder,
    "images.zip": image_zip,
}


def source(folder, kind, count):
    """The path of such an input, which is written unless `folder` has it."""
    # A table is checked against any images beside it, so each kind has a folder of its own.
    path = folder / kind / f"{count}.{kind}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        WRITERS[kind](unfinished := path.with_name(f"unfinished-{os.getpid()}.{kind}"), count)
        unfinished.rename(path)
    return path
