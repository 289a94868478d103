import unicodedata

import numpy as np
import pytest
import xlsxwriter

from made_images import GREY, said, write, zipped
from oddlens.data import ChoiceNeeded, load, original_picture
from oddlens.errors import InputError

LABELS = "file,label\na.png,cat\nb.png,dog\nc.png,cat\n"


def labels_of(dataset):
    return dict(zip(dataset.ids, map(dataset.class_name, dataset.labels), strict=True))


@pytest.fixture(params=["folder", "zip", "table"])
def opened(request, tmp_path):
    def open_with(files, table="labels.csv", **options):
        folder = write(tmp_path / "data", files)
        path = {"folder": folder, "zip": zipped(folder), "table": folder / table}[request.param]
        return load(path, **options)

    return open_with


@pytest.mark.parametrize(
    "text",
    [
        "file,label\nimg/é.png,01\nimg/b.png,NA\nimg/007.png,01\n",
        "label;id\r\n01;é\r\nNA;b\r\n01;7\r\n",
        "path,kind\nC:\\me\\IMG\\É.PNG,01\n.\\img\\b.png,NA\nimg\\007.jpg,01\n",
        unicodedata.normalize("NFD", "é.png,01\nb.png,NA\n007.png,01\n"),
        "n,image,class,note\n1,é.png,01,x\n2,b.png,NA,y\n7,007.png,01,y\n",
    ],
)
def test_names_as_people_write_them(opened, text):
    dataset = opened({"img/é.png": GREY, "img/b.png": 255 - GREY, "img/007.png": GREY, "labels.csv": text})
    assert labels_of(dataset) == {"img/007.png": "01", "img/b.png": "NA", "img/é.png": "01"}
    np.testing.assert_array_equal(original_picture(dataset, 1, 99), 255 - GREY)


def test_bare_lists_split_class_folders(tmp_path):
    lists = {"train.txt": "cat/1.png\ndog/1.png\n", "test.txt": "cat/2.png\ndog/2.png\n"}
    write(tmp_path, {f"{name}/{n}.png": GREY for name in ("cat", "dog") for n in (1, 2)} | lists)
    for dataset in (load(tmp_path), load(tmp_path / "train.txt", test=tmp_path / "test.txt")):
        assert dataset.train_count == 2 and dataset.labels.tolist() == [0, 1, 0, 1]


def test_the_encoding_can_be_given(opened):
    files = {
        "a.png": GREY,
        "b.png": GREY,
        "labels.csv": "file;label\na.png;chât\nb.png;bœuf\n".encode("cp1252"),
    }
    assert opened(files, encoding="cp1252").classes == ("bœuf", "chât")


def test_one_hot_columns(opened):
    dataset = opened({"a.png": GREY, "b.png": GREY, "labels.csv": "image,cat,dog\na,1,0\nb,0,1\n"})
    assert labels_of(dataset) == {"a.png": "cat", "b.png": "dog"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_table_for_a_few_of_its_images(opened, encoding):
    text = "file,kind\n" + "".join(f"{n}.png,{'ab'[n % 2]}\n" for n in range(5000))
    dataset = opened({"0.png": GREY, "4999.png": GREY, "meta.csv": text.encode(encoding)}, "meta.csv")
    assert labels_of(dataset) == {"0.png": "a", "4999.png": "b"} and said(dataset, "4,998 rows")


def test_a_list_of_class_names_is_not_taken_for_labels(tmp_path):
    files = {f"{n % 2}/{n}.png": GREY for n in range(9)} | {"classes.csv": "id,name\n0,cat\n1,dog\n"}
    assert load(write(tmp_path, files)).labels.tolist() == [0] * 5 + [1] * 4


def test_a_workbook_of_labels(opened, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([("photo", "species"), (1, "cat"), (2, "dog")]):
            sheet.write_row(at, 0, row)
    files = {"1.png": GREY, "2.png": GREY, "book.xlsx": (tmp_path / "book.xlsx").read_bytes()}
    assert labels_of(opened(files, "book.xlsx")) == {"1.png": "cat", "2.png": "dog"}


def test_gaps_and_contradictions_are_reported(opened):
    files = dict.fromkeys(["a.png", "b.png", "c.png", "d.png", "x/e.png", "y/e.png"], GREY)
    dataset = opened(files | {"labels.csv": LABELS + "a.png,Cat\nc.png,dog\ngone.png,dog\ne.png,dog\n"})
    assert list(labels_of(dataset).values()) == ["cat", "dog", *["unlabelled"] * 4]
    for words in ("c.png (cat or dog)", "no image: gone.png", "several images, and are not used: e.png"):
        assert said(dataset, words)


def test_an_unclear_column_is_asked_for(opened):
    text = "file,colour,size\na.png,red,big\nb.png,red,small\nc.png,blue,big\n"
    files = dict.fromkeys(["a.png", "b.png", "c.png"], GREY) | {"labels.csv": text}
    with pytest.raises(ChoiceNeeded) as asked:
        opened(files)
    assert (asked.value.option, list(asked.value.choices)) == ("label", ["colour", "size", ""])
    assert opened(files, label="size").classes == ("big", "small")
    assert opened(files, no_label=True).classes == ()
    with pytest.raises(InputError, match=r"no column 'age'.*colour, size"):
        opened(files, label="age")


@pytest.mark.parametrize("folders", [("train/", "test/"), ("train_images/", "test_images/")])
def test_a_table_per_part_with_the_same_names(tmp_path, folders):
    files = {f"{folder}{name}.png": GREY for folder in folders for name in "ab"}
    files["train.csv"] = "id,label\na,cat\nb,dog\n"
    files["test.csv"] = "id,label\na,dog\nb,cat\n"
    files["sample_submission.csv"] = "id,label\na,cat\nb,cat\n"
    write(tmp_path, files)
    for dataset in (load(tmp_path), load(tmp_path / "train.csv", test=tmp_path / "test.csv")):
        assert dataset.train_count == 2 and dataset.labels.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("tables", "labels"),
    [
        ({"train.csv": "file,label\nb.png,dog\nc.png,cat\n", "test.csv": "file\na.png\n"}, [1, 0, -1]),
        ({"all.csv": "file,split,label\na.png,test,cat\nb.png,train,dog\nc.png,train,cat\n"}, [1, 0, 0]),
    ],
)
def test_tables_split_one_folder(tmp_path, tables, labels):
    dataset = load(write(tmp_path, {f"images/{name}.png": GREY for name in "abc"} | tables))
    assert (dataset.train_count, dataset.ids[2], dataset.labels.tolist()) == (2, "images/a.png", labels)


@pytest.mark.parametrize(
    "text",
    ["id,town,sales\n1,Oslo,3\n2,Oslo,4\n3,Rome,4\n", "file,author\n1.png,Al\n2.png,Al\n3.png,Bo\n", "\0\1"],
)
def test_other_tables_leave_class_folders_alone(tmp_path, text):
    files = {"cat/1.png": GREY, "dog/2.png": GREY, "dog/3.png": GREY, "notes.csv": text}
    dataset = load(write(tmp_path, files))
    assert dataset.classes == ("cat", "dog") and said(dataset, "notes.csv")


def test_a_table_overrules_folders_unless_told_not_to(tmp_path):
    write(tmp_path, dict.fromkeys(["cat/a.png", "dog/b.png", "dog/c.png"], GREY) | {"labels.csv": LABELS})
    dataset = load(tmp_path)
    assert dataset.labels.tolist() == [0, 1, 0] and said(dataset, "another class: dog/c.png")
    assert load(tmp_path, label="folders").labels.tolist() == [0, 1, 1]


@pytest.mark.parametrize("first", ["{}", "{}.png"])
def test_measurements_beside_images_stay_a_table(tmp_path, first):
    rows = "".join(f"{first.format(n)},{n}.5,1.{n}1,{n * n}.25,{'ab'[n % 2]}\n" for n in range(9))
    write(tmp_path, {f"{n}.png": GREY for n in range(9)} | {"cells.csv": "id,p,q,r,label\n" + rows})
    assert load(tmp_path / "cells.csv").values.shape == (9, 3)
