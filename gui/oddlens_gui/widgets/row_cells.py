"""One sample of a table or an array of rows, as text."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.explain.cells import Finding, Profile

CACHED_ROWS = 512
MOST_MARKED = 20
SIGNS = {"high": "▲", "low": "▼", "rare": "◆", "blank": "○"}


def sample_name(dataset: Dataset, sample: int) -> str:
    if dataset.ids is not None:
        return str(dataset.ids[sample])
    if dataset.table is not None:
        return dataset.table.place(sample).partition(" of ")[0].capitalize()
    return f"Sample {sample}"


class RowCells:
    """Columns are numbered with those that are compared first, then the table's others."""

    def __init__(self, dataset: Dataset, profile: Profile | None = None) -> None:
        self.dataset, self.profile = dataset, profile
        columns = dataset.table.columns if dataset.table else ()
        self._places = sorted(range(len(columns)), key=lambda at: not columns[at].role.is_feature)
        self.names = [columns[at].name for at in self._places] or list(dataset.column_names)
        self.compared = len(dataset.column_names)
        self._typed = lru_cache(CACHED_ROWS)(self._read)
        self.findings = lru_cache(CACHED_ROWS)(self._find)

    def text(self, sample: int, column: int) -> str:
        if self.dataset.table:
            return self._typed(sample)[self._places[column]]
        value = self.dataset.values[sample, column].item()
        return f"{value:.7g}" if isinstance(value, float) else str(value)

    def marked_text(self, sample: int, column: int) -> str:
        """With a sign before a cell that stands out, so that colour is not the only mark."""
        text, finding = self.text(sample, column), self.findings(sample).get(column)
        return f"{SIGNS[finding.kind]} {text.strip() or 'blank'}" if finding else text

    def typical(self, sample: int, column: int) -> str:
        return self.profile.typical(sample, column) if self.profile and column < self.compared else ""

    def phrases(self, sample: int) -> list[str]:
        return [finding.phrase for finding in self.findings(sample).values()]

    def marked_first(self, samples: Array) -> list[int]:
        """The compared columns, led by those that stand out most in `samples`, to bring them into view."""
        strongest: dict[int, float] = {}
        for sample in samples:
            for column, finding in self.findings(sample).items():
                strongest[column] = max(finding.strength, strongest.get(column, 0))
        return sorted(range(self.compared), key=lambda column: -strongest.get(column, 0))

    def _read(self, sample: int) -> list[str]:
        assert self.dataset.table is not None
        return self.dataset.table.cells(np.array([sample]))[0]

    def _find(self, sample: int) -> dict[int, Finding]:
        found = self.profile.findings(sample, MOST_MARKED) if self.profile else []
        return {finding.column: finding for finding in found}
