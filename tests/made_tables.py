"""One small table, and ways to save it."""

import csv
import io
from datetime import date, timedelta

import numpy as np

HEADER = ["sample id", "weight", "price", "share", "taken", "site", "ok", "species"]
_EPOCH = date(1970, 1, 1)


def plants(count=30):
    random = np.random.default_rng(0)
    return [
        [
            f"{at + 7:03}",
            round(float(random.normal(0, 3)), 2),
            round(float(random.uniform(500, 3e6)), 1),
            int(random.integers(1, 99)) / 100,
            date(2024, 1, 3) + timedelta(5 * (at % 900)),
            ("Köln", "München, Süd", 'Große "Höhe"\nWest')[at % 3],
            at % 4 == 0,
            ("007", "1.10", "NA", "None", "=1+1")[at % 5],
        ]
        for at in range(count)
    ]


def expected_values(rows):
    sites = sorted({row[5] for row in rows})
    return [[*row[1:4], (row[4] - _EPOCH).days, sites.index(row[5]), row[6]] for row in rows]


def as_text(rows, header=HEADER, spell=None, **dialect):
    """`spell` maps a column's position to a function that writes its cells."""
    text = io.StringIO()
    cells = [[(spell or {}).get(at, str)(cell) for at, cell in enumerate(row)] for row in rows]
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header] * bool(header) + cells)
    return text.getvalue()


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def workbook(path, sheets, corner=(0, 0)):
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy", "strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(corner[0] + at, corner[1], row)
    return path
