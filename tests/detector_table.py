"""Run this file to rewrite the table in docs/detectors.md from the registry."""

import re
from pathlib import Path

from oddlens.detectors import registry

PAGE = Path(__file__).parents[1] / "docs" / "detectors.md"
HEADINGS = ("Key", "Name", "Family", "What it does", "Suits", "Size limit", "Parameters", "Citation")


def cells(detector):
    family = detector.family + (" (whole set)" if detector.scope == "set" else "")
    parameters = "<br>".join(
        f"`{p.name}={p.default:g}` ({p.low:g} to {p.high:g}): {p.explanation}" for p in detector.parameters
    )
    limit = f"{detector.most_rows:,}" if detector.most_rows else ""
    described = (detector.explanation, detector.suits, limit, parameters, detector.citation)
    return (f"`{detector.key}`", detector.name, family, *described)


def current_page():
    """The page, with its first table replaced."""
    rows = [HEADINGS, ["---"] * len(HEADINGS), *map(cells, registry().values())]
    table = "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in rows)
    return re.sub(r"(?m)(^\|.*\n)+", lambda _: table, PAGE.read_text(encoding="utf-8"), count=1)


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
