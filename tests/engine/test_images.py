import csv
import os
import sys

import numpy as np
import pytest
from PIL import Image

import oddlens
from made_images import GREY, said
from oddlens.data import load, original_picture
from oddlens.errors import InputError

PHOTO = np.zeros((300, 450, 3), np.uint8)
PHOTO[:150, :150, 0] = PHOTO[150:, :, 2] = 255


@pytest.fixture
def put(tmp_path):
    def save(name, image=GREY, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(tmp_path / name, **options)

    return save


def assert_looks_like(picture, expected):
    small = np.asarray(Image.fromarray(expected).resize(picture.shape[1::-1]))
    assert np.abs(picture.astype(int) - small).mean() < 5


def test_small_images_keep_their_pixels_in_any_format(tmp_path, put):
    for name in ("2/é 🙂.PNG", "2/b.bmp", "10/c.tif", "10/d.pgm", "10/e.gif"):
        put(name)
    put("10/png.jpg", np.dstack([GREY] * 3), format="PNG")
    dataset = load(tmp_path)
    assert dataset.values.dtype == np.uint8 and dataset.thumbnails is None and dataset.notices == ()
    np.testing.assert_array_equal(dataset.values, [GREY] * 6)
    assert dataset.classes == ("2", "10") and dataset.labels.tolist() == [0, 0, 1, 1, 1, 1]
    assert dataset.ids[:2].tolist() == ["2/b.bmp", "2/é 🙂.PNG"]


def test_copies_of_any_depth_agree(tmp_path, put):
    put("8.png")
    put("16.png", GREY.astype(np.uint16) * 257)
    put("float.tif", GREY.astype(np.float32) / 255)
    np.testing.assert_allclose(load(tmp_path).values, [GREY] * 3, atol=1e-3)


def test_one_deep_image_does_not_widen_the_others(tmp_path, put):
    for at in range(4):
        put(f"{at}.png", GREY)
    put("deep.png", GREY.astype(np.uint16) * 257)
    np.testing.assert_array_equal((dataset := load(tmp_path)).values, np.array([GREY] * 5), strict=True)
    assert said(dataset, "usual 8 bits")


@pytest.mark.parametrize("zoom", [1, 10])
@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.int32])
def test_deep_greys_share_one_scale(tmp_path, put, zoom, dtype):
    grey = GREY.repeat(zoom, axis=0).repeat(zoom, axis=1)
    put("bright.tif", grey.astype(dtype) * 4)
    put("dim.tif", grey.astype(dtype) * 2)
    dataset = load(tmp_path)
    for sample, expected in enumerate((grey, grey // 2)):
        assert_looks_like(dataset.picture(sample), expected)
        assert_looks_like(original_picture(dataset, sample, 500), expected)


def test_photos_are_upright_and_keep_their_aspect(tmp_path, put):
    exif = Image.Exif()
    exif[0x0112] = 6
    put("a.jpg", PHOTO)
    put("b.jpg", np.rot90(PHOTO), exif=exif)
    put("c.jpg", Image.fromarray(PHOTO).convert("CMYK"))
    put("d.png", Image.fromarray(PHOTO).convert("P"))
    put("e.tif", np.rot90(PHOTO), exif=exif)
    put("f.webp", PHOTO)
    dataset = load(tmp_path)
    assert dataset.values.shape == (6, 32, 32, 3) and dataset.classes == ()
    for sample in range(6):
        original = original_picture(dataset, sample, 300)
        assert (dataset.picture(sample).shape, original.shape) == ((112, 168, 3), (200, 300, 3))
        for picture in (dataset.values[sample], dataset.picture(sample), original):
            assert_looks_like(picture, PHOTO)
    (tmp_path / "a.jpg").unlink()
    assert original_picture(dataset, 0, 300) is None


def test_transparent_parts_are_white(tmp_path, put):
    ink = GREY > 99
    put("alpha.png", np.dstack([0 * GREY, ink * np.uint8(255)]))
    put("bit.png", ~ink)
    put("keyed.png", np.where(ink, 0, 7).astype(np.uint8), transparency=7)
    put("keyed16.png", np.where(ink, 0, 700).astype(np.uint16), transparency=700)
    np.testing.assert_array_equal(load(tmp_path).values, [~ink * 255] * 4)


def test_a_few_odd_sizes_are_resized_to_the_common_one(tmp_path, put):
    for number in range(9):
        put(f"{number}.png")
    put("large.png", GREY.repeat(9, axis=0).repeat(9, axis=1))
    dataset = load(tmp_path)
    assert dataset.values.shape == (10, 20, 24) and said(dataset, "1 image")
    assert_looks_like(dataset.values[9], GREY)


def test_clutter_and_broken_files(tmp_path, put):
    for name in ("cat/a.png", "dog/a.png", "cat/._a.png", "__MACOSX/a.png", ".hidden/a.png", "dog/cut.png"):
        put(name)
    (tmp_path / "dog/cut.png").write_bytes((tmp_path / "dog/cut.png").read_bytes()[:60])
    for name in ("cat/empty.jpg", "cat/Thumbs.db", ".DS_Store", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "bird").mkdir()
    (tmp_path / "cat/loop").symlink_to(tmp_path)
    (tmp_path / "cat/up").symlink_to(tmp_path.parent)
    (tmp_path / "cat/self").symlink_to("self")
    dataset = load(tmp_path)
    assert dataset.ids.tolist() == ["cat/a.png", "dog/a.png"] and dataset.classes == ("cat", "dog")
    for words in ("dog/cut.png (", "cat/empty.jpg (", "notes.txt", "not classes: bird", "loops"):
        assert said(dataset, words)


@pytest.mark.parametrize(
    ("folders", "classes", "train_count", "words"),
    [
        ("Train/a Train/b Test/c", "abc", 2, "only the test set"),
        ("wrap/train/a wrap/val/b", "ab", 1, "serve as the test set"),
        ("train/a valid/a test/a", "a", 2, "added to the training set"),
        ("train/a test/a masks/a", "a", 1, "masks/a/0.png"),
        ("train/a train/b test", "ab", 2, "unlabelled"),
        ("car train", ["car", "train"], 2, ""),
        ("wrap/a wrap/b/deeper", "ab", 2, ""),
    ],
)
def test_arrangements(tmp_path, put, folders, classes, train_count, words):
    for folder in folders.split():
        put(f"{folder}/0.png")
    dataset = load(tmp_path)
    assert (dataset.classes, dataset.train_count) == (tuple(classes), train_count)
    assert said(dataset, words) if words else not dataset.notices


def test_a_separate_test_folder(tmp_path, put):
    put("one/a/0.png")
    put("two/a/0.png", 255 - GREY)
    dataset = load(tmp_path / "one", test=tmp_path / "two")
    assert dataset.train_count == 1 and dataset.labels.tolist() == [0, 0]
    np.testing.assert_array_equal(original_picture(dataset, 1, 99), 255 - GREY)


def test_a_folder_without_usable_images(tmp_path, put, monkeypatch):
    put("huge.png")
    monkeypatch.setattr("oddlens.data.images.decode.MOST_PIXELS", 100)
    with pytest.raises(InputError, match=r"no images.*huge.png.*megapixels"):
        load(tmp_path)


@pytest.mark.parametrize("features", ["auto", "bits"])
def test_dark_and_light_ink_rank_alike(tmp_path, put, features):
    drawings = np.pad(np.random.default_rng(0).integers(0, 256, (30, 12, 12), np.uint8), [(0,), (2,), (2,)])
    for number, drawing in enumerate(drawings):
        put(f"light/{number}.png", drawing)
        put(f"dark/{number}.png", 255 - drawing)
    light, dark = (oddlens.analyse(load(tmp_path / ink), features=features) for ink in ("light", "dark"))
    np.testing.assert_array_equal(light.ranking(), dark.ranking())


def test_any_name_is_saved_and_written_out(tmp_path, put):
    names = ["é 🙂/a b.PNG", "é 🙂/ü.JPG", "é 🙂/c.png"]
    if sys.platform == "linux":
        names.append(os.fsdecode(b"latin/caf\xe9.png"))
    for shade, name in enumerate(names):
        put(f"in/{name}", GREY // (shade + 1))
    oddlens.save_session(oddlens.analyse(load(tmp_path / "in")), tmp_path / "session.h5")
    analysis = oddlens.open_session(tmp_path / "session.h5")
    assert sorted(analysis.dataset.ids) == sorted(names)
    assert all(original_picture(analysis.dataset, sample, 50) is not None for sample in range(len(names)))
    oddlens.write_csv(oddlens.scores_table(analysis), tmp_path / "scores.csv")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["id"] for row in csv.DictReader(file)} >= set(names[:3])


def test_a_single_image_points_to_its_folder(put, tmp_path):
    put("cats/one.png")
    with pytest.raises(InputError, match="Open the folder"):
        load(tmp_path / "cats" / "one.png")
