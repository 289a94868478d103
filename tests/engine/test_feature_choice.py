import shutil
import sys

import h5py
import numpy as np
import pytest

import oddlens
from made_data import dataset
from made_models import photos, write_weights
from oddlens import InputError, Job, Settings
from oddlens.cli import main
from oddlens.features import auto, extract
from oddlens.features.neural import store

pytestmark = pytest.mark.usefixtures("model_home")
LABELS = np.arange(24) % 2
ROWS = np.random.default_rng(1).normal(size=(24, 5))


def features(values, **settings):
    return extract(dataset(values, LABELS), Settings(**settings), Job())


@pytest.mark.parametrize(
    ("values", "without_model", "with_model"),
    [
        (ROWS, "table", "table"),
        (photos()[..., 0] > 128, "raw", "raw"),
        (photos()[..., 0], "gradients", "gradients"),
        (photos(), "gradients", "neural"),
        (np.tile(photos()[..., 0], (1, 6, 6)), "gradients", "neural"),
    ],
)
def test_auto_says_what_it_picked(values, without_model, with_model):
    before = features(values)
    write_weights(store.download_folder())
    for found, kind in ((before, without_model), (features(values), with_model)):
        assert found.kind == kind and f"(features: {kind})" in found.notices[0]
    assert ("oddlens model download" in before.notices[-1]) == (with_model == "neural")


def test_auto_leaves_very_many_photos_to_the_user(monkeypatch):
    write_weights(store.download_folder())
    monkeypatch.setattr(auto, "MOST_PHOTOS", 23)
    found = features(photos())
    assert found.kind == "gradients" and "would take under a minute" in found.notices[-1]


def test_embeddings_are_attached_from_each_format(tmp_path):
    np.save(tmp_path / "e.npy", ROWS[:, :, None, None])
    np.savez(tmp_path / "e.npz", labels=LABELS, Embeddings=ROWS, logits=ROWS[:, :2])
    with h5py.File(tmp_path / "e.h5", "w") as file:
        file["deep/any"], file["labels"] = ROWS, LABELS
    for name in ("e.npy", "e.npz", "e.h5"):
        found = features(photos(), embeddings=tmp_path / name)
        assert found.kind == "attached"
        np.testing.assert_array_equal(found.points.rows, ROWS)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"a": ROWS[1:]}, "each of the 24 samples.*23×5"),
        ({"a": ROWS, "b": ROWS}, "several arrays"),
        ({"a": np.where(np.arange(24)[:, None] == 7, np.nan, ROWS)}, "row 7"),
        ({"a": ROWS.astype(object)}, "pickled"),
        ({}, "e.npz"),
    ],
)
def test_unusable_embeddings_are_explained(tmp_path, arrays, cause):
    if arrays:
        np.savez(tmp_path / "e.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        features(photos(), embeddings=tmp_path / "e.npz")


@pytest.mark.parametrize(
    ("options", "kind"), [("", "neural"), ("--model own", "neural"), ("--embeddings own/e.npy", "attached")]
)
def test_a_session_needs_neither_model_nor_file(tmp_path, monkeypatch, options, kind):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["oddlens", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    monkeypatch.chdir(tmp_path)
    folders = write_weights(store.download_folder()), write_weights(tmp_path / "own", seed=1)
    np.save("own/e.npy", ROWS)
    np.savez("data.npz", X=photos(), y=LABELS)
    assert run("score data.npz --embeddings own/e.npy --csv own/e.npy") == 2
    assert run("score data.npz --model own --features raw") == 2
    assert run(f"score data.npz --detectors knn --save one.h5 {options}") == 0
    for folder in folders:
        shutil.rmtree(folder)
    assert run("score one.h5 --k 3 --save two.h5") == 0
    one, two = (oddlens.open_session(name).features for name in ("one.h5", "two.h5"))
    assert two.kind == kind
    np.testing.assert_array_equal(one.points.rows, two.points.rows)
