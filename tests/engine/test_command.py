import csv
import sys

import numpy as np
import pytest

import oddlens
from made_data import blobs
from oddlens.cli import main
from oddlens.detectors import registry


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    values, labels = blobs(400)
    names = np.array(["=cmd()", "-1", "b, [red]c"])[labels]
    np.savez("data.npz", x_train=values[:300], y_train=names[:300], x_test=values[300:], y_test=names[300:])

    def run(line):
        monkeypatch.setattr(sys, "argv", ["oddlens", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_score_writes_what_the_api_gives(run, tmp_path):
    status, out, _ = run("score data.npz --detectors knn,loop --k 5 --set loop.extent=2 --csv s.csv")
    rows = rows_of(tmp_path / "s.csv")
    expected = oddlens.analyse(
        oddlens.load("data.npz"), detectors="knn,loop", k=5, parameters={"loop.extent": 2}
    )
    assert (status, list(rows[0])[:5]) == (0, ["index", "id", "label", "knn", "loop"])
    assert [int(row["index"]) for row in rows] == list(range(300))
    assert [float(row["loop"]) for row in rows] == expected.scores["loop"].tolist()
    assert {row["label"] for row in rows} == {"'=cmd()", "-1", "b, [red]c"}
    assert f"\n{expected.ranking()[0]} " in out


def test_study_of_a_session_keeps_its_settings(run, tmp_path):
    assert run("score data.npz --detectors lof --save s.h5")[0] == 0
    (tmp_path / "data.npz").unlink()
    status, out, _ = run("study s.h5 --removals 5,20 --csv c.csv --save s.h5")
    study, rows = oddlens.open_session("s.h5").study, rows_of(tmp_path / "c.csv")
    assert (status, "1-NN" in out) == (0, True)
    assert [(row["ranking"], row["removed"], float(row["correct"]), row["total"]) for row in rows] == [
        ("none", "0", study.baseline, "100"),
        *(("random", n, mean, "100") for n, mean in zip(("5", "20"), study.random_mean, strict=True)),
        *(
            ("lof", n, right, "100")
            for n, right in zip(("5", "20"), study.curves["lof"].correct, strict=True)
        ),
    ]


def test_detectors_lists_each_key_first(run):
    assert [line.split()[0] for line in run("detectors")[1].splitlines()] == list(registry())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("score missing.npz", "missing.npz"),
        ("score data.npz --detectors nonesuch", "nonesuch"),
        ("score data.npz --set loop.extent=x", "KEY.NAME=NUMBER"),
        ("score data.npz --csv nowhere/s.csv", "does not exist"),
        ("score data.npz --csv data.npz", "overwrite"),
        ("score data.npz --save data.npz", "data.npz"),
        ("study data.npz --no-label", "two labelled classes"),
    ],
)
def test_unusable_input_ends_with_status_2(run, tmp_path, line, cause):
    before = (tmp_path / "data.npz").read_bytes()
    status, _, error = run(line)
    assert (status, cause in error) == (2, True)
    assert (tmp_path / "data.npz").read_bytes() == before


def test_compare_measures_against_the_truth_or_else_shows_agreement(run, tmp_path):
    values = blobs(300, classes=1)[0]
    values[:9] += 9 * np.random.default_rng(1).normal(size=(9, 4))
    np.savez("known.npz", X=values, y=np.arange(300) < 9)
    assert run("compare known.npz --truth y --detectors knn,hbos --csv m.csv")[0] == 0
    rows = rows_of(tmp_path / "m.csv")
    assert [(row["ranking"], row["features"]) for row in rows[:2]] == [("knn", "table"), ("knn", "raw")]
    assert float(rows[0]["roc_auc"]) > 0.99
    status, out, _ = run("compare data.npz --detectors knn,hbos")
    assert (status, "share" in out) == (0, True)
