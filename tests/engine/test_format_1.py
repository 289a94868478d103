"""Sessions that were saved in format 1 must keep opening. `made_sessions.py` made them."""

import csv
import re

import h5py
import numpy as np
import pytest

import oddlens
from made_sessions import CLASSES, FOLDER, KEPT, LABELS, RELABELLED, REMOVED, samples, write_images
from oddlens.review.decisions import KEEP, REMOVE

kinds = pytest.mark.parametrize("kind", ["images", "table"])


@kinds
def test_it_opens_whole(kind):
    analysis = oddlens.open_session(FOLDER / f"{kind}.h5")
    dataset, decisions = analysis.dataset, analysis.decisions
    assert dataset.classes == CLASSES and np.array_equal(dataset.labels, LABELS)
    if kind == "table":
        assert np.array_equal(dataset.values, samples(4))
        assert dataset.column_names == ("length", "width", "height", "weight") and dataset.ids[7] == "P007"
    else:
        assert np.allclose(dataset.picture(0), samples(8, 8)[0], atol=25) and dataset.ids[7] == "a/07.png"
        assert dataset.picture(59).shape == (16, 8)
    assert list(analysis.scores) == ["overall", "knn"]
    assert all(set(analysis.ranking(key, 2)) == {REMOVED, RELABELLED} for key in analysis.scores)
    assert (analysis.suspicion.suggested[RELABELLED], analysis.twins.twin[11]) == (0, 10)
    decided = {at: decisions.codes[at] for at in np.flatnonzero(decisions.made)}
    assert decided == {KEPT: KEEP, REMOVED: REMOVE, RELABELLED: 0}
    assert analysis.study.removals.tolist() == [1, 3] and list(analysis.verdicts) == ["overall", "knn"]
    assert analysis.relabelling_verdicts and analysis.decided_verdict and analysis.decided_is_current

    rows = analysis.features.points.rows.astype(float)
    distances = np.linalg.norm(rows[:, None] - rows, axis=2) + np.diag(np.full(len(rows), np.inf))
    assert np.mean(LABELS[distances.argmin(axis=1)] == LABELS) == pytest.approx(
        analysis.study.class_baseline.sum() / analysis.study.class_tested.sum(), abs=0.05
    )


@kinds
def test_it_can_be_analysed_and_exported(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(write_images(tmp_path).parent)
    analysis = oddlens.analyse(oddlens.open_session(FOLDER / f"{kind}.h5"), detectors="knn,lof")
    assert set(analysis.ranking("lof", 2)) == {REMOVED, RELABELLED} and "lof" in analysis.verdicts
    cleaned = oddlens.load(oddlens.export_cleaned(analysis, tmp_path / "out").folder)
    assert np.bincount(cleaned.labels).tolist() == [20, 19, 20]
    with (tmp_path / "out" / "manifest.csv").open(encoding="utf-8-sig") as file:
        assert [int(row["index"]) for row in csv.DictReader(file)] == [REMOVED, RELABELLED]


@kinds
def test_the_docs_name_each_part_and_the_file_names_no_folder(kind):
    docs = (FOLDER.parents[2] / "docs" / "session-format.md").read_text("utf-8")
    with h5py.File(FOLDER / f"{kind}.h5") as file:
        assert all(f"`/{name}" in docs for name in file)
        assert not re.search(rb'"(/|[A-Z]:\\)\w', file["manifest"][:].tobytes())
