import gzip
import io
import pickle
import zipfile

import h5py
import numpy as np
import pytest

from oddlens.data import UNLABELLED, ChoiceNeeded, load
from oddlens.errors import Cancelled, InputError
from oddlens.jobs import Job
from oddlens_resources import SAMPLE

IMAGES = np.random.default_rng(0).integers(0, 256, (12, 6, 5), dtype=np.uint8)
COLOUR = np.stack([IMAGES, IMAGES // 2, 255 - IMAGES], axis=-1)
LABELS = np.arange(12, dtype=np.uint8) % 3


@pytest.fixture
def npz(tmp_path):
    def save(*unnamed, name="data.npz", **arrays):
        np.savez_compressed(tmp_path / name, *unnamed, **arrays)
        return tmp_path / name

    return save


def write_idx(path, array):
    content = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def names(dataset):
    return [dataset.class_name(label) for label in dataset.labels]


def assert_whole(dataset, train_count):
    np.testing.assert_array_equal(dataset.values, IMAGES)
    np.testing.assert_array_equal(dataset.labels, LABELS)
    assert dataset.train_count == train_count


@pytest.mark.parametrize(
    "pattern", ["{}-{}-idx{}-ubyte.gz", "{}-{}.idx{}-ubyte", "emnist-digits-{}-{}-idx{}-ubyte"]
)
def test_idx_files_are_paired_by_name(tmp_path, pattern):
    for part, span in (("train", slice(8)), ("t10k", slice(8, 12))):
        write_idx(tmp_path / pattern.format(part, "images", 3), IMAGES[span])
        write_idx(tmp_path / pattern.format(part, "labels", 1), LABELS[span])
    train, test = (tmp_path / pattern.format(part, "images", 3) for part in ("train", "t10k"))
    assert_whole(load(tmp_path), 8)
    assert_whole(load(train, test=test), 8)
    assert names(load(test)) == ["2", "0", "1", "2"]


def test_several_idx_sets_in_one_folder_need_a_choice(tmp_path):
    for prefix, labels in (("digits", LABELS), ("letters", LABELS + 5)):
        write_idx(tmp_path / f"{prefix}-train-images-idx3-ubyte", IMAGES)
        write_idx(tmp_path / f"{prefix}-train-labels-idx1-ubyte", labels)
    with pytest.raises(ChoiceNeeded, match="--samples letters-train-images"):
        load(tmp_path)
    assert load(tmp_path, samples="letters-train-images").classes == ("5", "6", "7")


@pytest.mark.parametrize(
    "keys",
    [
        "x_train y_train x_test y_test",
        "X_Train Y_Train X_Test Y_Test",
        "trainX trainY testX testY",
        "train/data train/target test/data test/target",
        "train_images train_labels val_images val_labels",
    ],
)
def test_usual_names_in_npz_and_hdf5(tmp_path, npz, keys):
    arrays = dict(zip(keys.split(), (IMAGES[:8], LABELS[:8], IMAGES[8:], LABELS[8:]), strict=True))
    with h5py.File(tmp_path / "wrong.extension", "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, compression="gzip")
    assert_whole(load(npz(**arrays)), 8)
    assert_whole(load(tmp_path / "wrong.extension"), 8)


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        (IMAGES[..., None], IMAGES),
        (IMAGES[:, None], IMAGES),
        (COLOUR, COLOUR),
        (COLOUR.transpose(0, 3, 1, 2), COLOUR),
        (np.concatenate([COLOUR, np.full((12, 6, 5, 1), 255, np.uint8)], axis=3), COLOUR),
        (np.zeros((12, 6, 5, 4), np.uint8), np.full(COLOUR.shape, 255)),
        (np.asfortranarray(IMAGES), IMAGES),
        (IMAGES.astype(">i4"), IMAGES),
        (IMAGES.astype(np.float16), IMAGES),
        (IMAGES > 99, IMAGES > 99),
        (LABELS, LABELS[:, None]),
    ],
)
def test_samples_as_people_save_them(tmp_path, saved, expected):
    np.save(tmp_path / "a.npy", saved)
    dataset = load(tmp_path / "a.npy")
    np.testing.assert_array_equal(dataset.values, expected)
    assert dataset.values.dtype.isnative and dataset.classes == ()


def test_arrays_of_many_blocks(npz):
    values = np.random.default_rng(0).integers(0, 2, (9000, 16, 16), dtype=np.uint8)
    np.testing.assert_array_equal(load(npz(x_train=values[:8000], x_test=values[8000:])).values, values)


@pytest.mark.parametrize(
    "saved",
    [
        LABELS[:, None],
        LABELS[None],
        np.eye(3)[LABELS],
        LABELS.astype(">f4"),
        LABELS.astype(str),
        LABELS.astype("S"),
    ],
)
def test_labels_as_people_save_them(npz, saved):
    dataset = load(npz(X=IMAGES, y=saved))
    assert_whole(dataset, 12)
    assert dataset.classes == ("0", "1", "2")


def test_labels_are_merged_ordered_and_may_be_blank(npz):
    dataset = load(npz(X=IMAGES[:8], y=["Cat", " cat", "Cat", "10", "2", " ", "-1", "007"]))
    assert dataset.classes == ("-1", "2", "007", "10", "Cat")
    assert names(dataset) == ["Cat", "Cat", "Cat", "10", "2", "unlabelled", "-1", "007"]
    assert "one class" in dataset.notices[0] and "1 sample" in dataset.notices[1]
    assert load(npz(X=IMAGES[:3], y=[1.5, np.nan, 0])).labels.tolist() == [1, UNLABELLED, 0]


def test_a_test_set_of_another_size_with_its_own_class(npz):
    large = IMAGES.repeat(2, axis=1).repeat(2, axis=2)
    dataset = load(npz(X=IMAGES, y=LABELS), test=npz(name="test.npz", X=large, y=LABELS + 1))
    np.testing.assert_array_equal(dataset.values[12:], IMAGES)
    assert "converted" in dataset.notices[0] and "only the test set has: '3'" in dataset.notices[1]


def test_unknown_names_are_asked_for_unless_obvious(npz):
    assert_whole(load(npz(IMAGES, LABELS)), 12)
    path = npz(scans=IMAGES, masks=IMAGES // 2, kind=LABELS, site=LABELS // 2)
    with pytest.raises(ChoiceNeeded, match="--samples scans") as asked:
        load(path)
    assert (asked.value.option, list(asked.value.choices)) == ("samples", ["scans", "masks"])
    with pytest.raises(ChoiceNeeded, match="--label kind"):
        load(path, samples="scans")
    assert_whole(load(path, samples="scans", label="kind"), 12)
    assert_whole(load(path, ignore=["masks", "site"]), 12)
    assert load(path, samples="scans", no_label=True).classes == ()


def test_truth_is_neither_label_nor_feature(npz):
    dataset = load(npz(X=IMAGES[:, 0], y=LABELS // 2), truth="y")
    assert dataset.classes == () and dataset.values.shape == (12, 5)
    np.testing.assert_array_equal(dataset.truth, LABELS == 2)


def test_missing_values_are_reported(npz):
    images = IMAGES.astype(float)
    images[0, 0, :2] = np.nan, np.inf
    rows, pictures = load(npz(X=images[:, 0])), load(npz(X=images))
    assert np.isnan(rows.values[0, 0]) and "2 values" in rows.notices[0]
    assert np.isfinite(pictures.values).all() and "2 pixels" in pictures.notices[0]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": IMAGES, "y": LABELS[:5]}, "has 5 entries"),
        ({"X": IMAGES[:0]}, "empty"),
        ({"x_train": IMAGES[:0], "x_test": IMAGES}, "empty"),
        ({"X": np.zeros((4, 0))}, "empty"),
        ({"X": IMAGES.astype(object)}, "pickled"),
        ({"X": IMAGES, "y": LABELS.astype(object)}, "pickled"),
        ({"X": IMAGES.astype(complex)}, "not real numbers"),
        ({"X": np.zeros((2, 5, 5, 5))}, "channels"),
        ({"X": np.full((2, 2), np.nan)}, "no finite"),
        ({"X": np.full((2, 2), 1e200)}, "too large"),
        ({"X": IMAGES, "y": np.ones((12, 3))}, "one-hot"),
        ({"X": np.zeros((50, 2)), "y": np.linspace(0, 1, 50)}, "measurements"),
        ({"x_train": IMAGES[:, 0], "x_test": IMAGES[:, 0, :2]}, "is 2, but 5"),
    ],
)
def test_unusable_arrays_name_the_file_and_the_cause(npz, arrays, cause):
    with pytest.raises(InputError, match=f"data.npz.*{cause}"):
        load(npz(**arrays))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x01\x02hello", "not in a format"),
        (pickle.dumps([1]), "pickled"),
        (b"\0\0\x08\x03" + b"\x7f" * 12, "declares"),
        (gzip.compress(b"\0\0\x08\x03" + b"\x7f" * 12), "declares"),
    ],
    ids=range(5),
)
def test_unusable_files(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "file")


def test_sizes_are_checked_before_reading(tmp_path, npz, monkeypatch):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**12, 9)}
    )
    with zipfile.ZipFile(tmp_path / "bomb.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    with pytest.raises(InputError, match="declares"):
        load(tmp_path / "bomb.npz")
    monkeypatch.setattr("oddlens.data.limits.SHARE_OF_FREE_MEMORY", 0)
    with pytest.raises(InputError, match="memory"):
        load(npz(X=IMAGES))


@pytest.mark.parametrize("cause", ["external link", "external storage", "virtual", "declares"])
def test_hdf5_must_be_self_contained(tmp_path, cause):
    other = str(tmp_path / "other.h5")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if cause == "external link":
            file["train"] = h5py.ExternalLink(other, "/")
        elif cause == "external storage":
            file.create_dataset("X", (4, 4), "u1", external=[(other, 0, 16)])
        elif cause == "virtual":
            layout = h5py.VirtualLayout((4, 4), "u1")
            layout[:] = h5py.VirtualSource(other, "X", (4, 4))
            file.create_virtual_dataset("X", layout)
        else:
            file.create_dataset("X", (10**9, 4000), "u1", chunks=(1, 4000))
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "a.h5")


def test_a_damaged_archive_is_refused_or_right(npz):
    path = npz(X=IMAGES, y=LABELS)
    content = path.read_bytes()
    for at in range(0, len(content), 3):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]):
            path.write_bytes(damaged)
            try:
                dataset = load(path)
            except InputError:
                continue
            assert_whole(dataset, 12)


def test_cancelling(npz):
    job = Job(lambda _: job.cancel())
    with pytest.raises(Cancelled):
        load(npz(X=IMAGES), job=job)


def test_the_bundled_sample():
    dataset = load(SAMPLE)
    assert dataset.values.shape == (10_000, 28, 28) and dataset.test_count == 0
    assert np.bincount(dataset.labels)[:3].tolist() == [980, 1135, 1032]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("levels", [1, 2, 256])
def test_archives_of_any_compression_are_exact_and_checked(tmp_path, save, levels):
    values = np.random.default_rng(0).integers(0, levels, (9000, 256), dtype=np.uint8)
    save(tmp_path / "a.npz", X=values)
    np.testing.assert_array_equal(load(tmp_path / "a.npz").values, values)
    content = bytearray((tmp_path / "a.npz").read_bytes())
    content[len(content) // 2] ^= 0x55
    (tmp_path / "a.npz").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "a.npz")
