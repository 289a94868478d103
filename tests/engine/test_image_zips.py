import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import xlsxwriter
from PIL import Image

from made_images import GREY, said, write, zipped
from oddlens.data import load, open_original, original_picture
from oddlens.errors import InputError


@pytest.fixture
def png():
    Image.fromarray(GREY).save(file := BytesIO(), "PNG")
    return file.getvalue()


def archive(path, names, content, method=zipfile.ZIP_STORED, **directory_entry):
    """`directory_entry` is set on the last member."""
    with zipfile.ZipFile(path, "w", method) as file:
        for name in names:
            file.writestr(name, content)
        for field, value in directory_entry.items():
            setattr(file.filelist[-1], field, value)
    return path


def test_a_zip_opens_like_its_folder(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
    files = {"train/a/é 🙂.png": noise, "train/b/1.jpg": noise, "test/a/1.tif": GREY, "train/b/cut.png": b""}
    folder = write(tmp_path / "photos", files | {"notes.md": "text", "train/.DS_Store": b"0"})
    (folder / "train/empty").mkdir()
    with zipfile.ZipFile(path := zipped(folder), "a") as file:
        file.writestr("__MACOSX/photos/._notes.md", "0")
    plain, packed = load(folder), load(path)
    assert (packed.name, packed.classes, packed.notices) == (plain.name, plain.classes, plain.notices)
    for field in ("ids", "labels", "values", "train_count"):
        np.testing.assert_array_equal(getattr(packed, field), getattr(plain, field))
    for sample, name in enumerate(plain.ids):
        np.testing.assert_array_equal(*(original_picture(d, sample, 150) for d in (plain, packed)))
        for dataset in (plain, packed):
            with open_original(dataset, sample) as file:
                assert file.read() == (folder / name).read_bytes()
    path.unlink()
    assert original_picture(packed, 0, 150) is None
    with pytest.raises(InputError, match=r"photos\.zip"):
        open_original(packed, 0)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_names_stay_inside(tmp_path, png, method):
    dataset = load(
        archive(tmp_path / "a.zip", ["../../a/1.png", "/b/2.png", "b\\3.png", "a/1.png"], png, method)
    )
    assert dataset.ids.tolist() == ["a/1.png", "b/2.png", "b/3.png"] and said(dataset, "second file")
    np.testing.assert_array_equal(dataset.values, [GREY] * 3)


def test_an_id_cannot_lead_outside_a_folder(tmp_path):
    dataset = load(write(tmp_path, {"in/a.png": GREY, "b.png": GREY}) / "in")
    for name in ("../b.png", str(tmp_path / "b.png")):
        with pytest.raises(InputError, match="outside"):
            open_original(replace(dataset, ids=np.array([name], object)), 0)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_of_undeclared_encoding(tmp_path, png, encoding):
    name = "café".encode(encoding)
    path = archive(tmp_path / "a.zip", ["Q" * len(name) + "/1.png", "tea/1.png"], png)
    path.write_bytes(path.read_bytes().replace(b"Q" * len(name), name))
    assert load(path).classes == ("café", "tea")


@pytest.mark.parametrize(
    ("entry", "words"),
    [({"flag_bits": 1}, "encrypted"), ({"CRC": 1}, "damaged"), ({"compress_type": 9}, "packed by a method")],
)
def test_an_unreadable_member_is_listed(tmp_path, png, entry, words):
    dataset = load(archive(tmp_path / "a.zip", ["1.png", "2.png"], png, **entry))
    assert len(dataset) == 1 and said(dataset, f"2.png ({words}")
    with pytest.raises(InputError, match=words):
        load(archive(tmp_path / "b.zip", ["1.png"], png, **entry))


def test_a_zip_that_unpacks_without_bound_is_refused(tmp_path, png):
    with pytest.raises(InputError, match=r"a\.zip.*unpacks to 1,000\.0 GB"):
        load(archive(tmp_path / "a.zip", ["1.png"], png, file_size=10**12))
    with pytest.raises(InputError, match="damaged"):
        load(archive(tmp_path / "b.zip", ["1.png"], png + bytes(10**7), zipfile.ZIP_DEFLATED, file_size=999))


def test_a_truncated_zip_is_refused(tmp_path, png):
    path = archive(tmp_path / "a.zip", ["1.png"], png)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"a\.zip.*damaged"):
        load(path)


def test_a_workbook_with_a_picture_is_a_table(tmp_path, png):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["weight", 1.5, 2.5, 4.25])
        sheet.insert_image("D1", "logo.png", {"image_data": BytesIO(png)})
    assert not load(tmp_path / "book.xlsx").is_images
