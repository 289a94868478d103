"""The export as a whole, and of images."""

import csv
import errno
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import oddlens
from made_data import blobs, dataset
from made_exports import decided, names_of
from made_images import write, zipped
from oddlens import Analysis, Cancelled, InputError, Job, load
from oddlens.export import export, with_top_removed
from oddlens.review.decisions import KEEP, REMOVE
from oddlens.tabulate import removal_preview


def pictures(folder, names):
    random = np.random.default_rng(0)
    sizes = (random.choice([12, 300]) for _ in names)
    return write(
        folder, {n: random.integers(256, size=(s, s), dtype="u1") for n, s in zip(names, sizes, strict=True)}
    )


def manifest(folder):
    with (folder / "manifest.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def by_id(data, choices):
    return decided(data, {list(data.ids).index(name): choice for name, choice in choices.items()})


def contents(data):
    """Each file's bytes, class and part."""
    found = []
    for sample, name in enumerate(names_of(data)):
        with oddlens.data.open_original(data, sample) as file:
            found.append((file.read(), name, sample >= data.train_count))
    return found


@pytest.fixture(scope="module")
def analysed():
    values, labels = blobs(400)
    values[5, 1] = 40
    data = replace(dataset(values, labels, 300), name="<script>x</script>", classes=("<b>a", "=b", "c"))
    return oddlens.analyse(data, removals=(3, 10))


@pytest.mark.parametrize("pack", [lambda folder: folder, zipped])
def test_images_are_copied_into_their_new_classes_without_clashes(tmp_path, pack):
    names = [
        f"train/{n}.png" for n in ("cat/a", "cat/a (2)", "cat/deep/é", "dog/A", "dog/b", "dog/c", "owl/a")
    ]
    data = load(pack(pictures(tmp_path / "pets", [*names, "val/cat/a.png"])))
    choices = {"train/dog/A.png": "cat", "train/owl/a.png": "cat", "train/dog/b.png": REMOVE}
    done = export(by_id(data, choices), tmp_path / "out")

    assert (done.kept, done.removed, done.relabelled) == (7, 1, 2)
    assert [
        (r["id"], r["change"], r["by"], r["new label"], r["exported as"]) for r in manifest(done.folder)
    ] == [
        ("train/dog/A.png", "relabelled and renamed", "user", "cat", "data/train/cat/A (3).png"),
        ("train/dog/b.png", "removed", "user", "", ""),
        ("train/owl/a.png", "relabelled and renamed", "user", "cat", "data/train/cat/a (4).png"),
    ]
    expected = [
        (content, choices.get(name, label), part)
        for name, (content, label, part) in zip(data.ids, contents(data), strict=True)
        if choices.get(name) != REMOVE
    ]
    again = load(done.folder)
    assert sorted(contents(again)) == sorted(expected)
    assert {"train/cat/deep/é.png", "val/cat/a.png"} < set(again.ids)


@pytest.mark.parametrize(
    "classes",
    [("../../up", "a/b", "a\\b", "a_b", "CON", "..", ".hidden", "x" * 300, "=1+1", ""), ("train", "test")],
)
def test_any_class_of_a_label_table_stays_inside_and_reopens(tmp_path, classes):
    rows = [(f"{at}.png", classes[at % len(classes)]) for at in range(20)]
    source = pictures(tmp_path / "in", [f"images/{name}" for name, _ in rows])
    with (source / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "label"), *rows])
    data = load(source / "labels.csv")
    out = export(Analysis(data), tmp_path / "a" / "out").folder
    assert sorted(contents(load(out))) == sorted(contents(data))
    assert len(list(tmp_path.rglob("*.png"))) == 40 == 2 * len(list((out / "data").rglob("*.png")))


def test_a_separate_test_folder_becomes_the_test_part(tmp_path):
    names = ["cat/1.png", "dog/1.png"]
    data = load(pictures(tmp_path / "a", names), test=pictures(tmp_path / "b", names[::-1]))
    assert sorted(contents(load(export(Analysis(data), tmp_path / "out").folder))) == sorted(contents(data))


def test_originals_that_changed_or_went_are_named(tmp_path):
    source = pictures(tmp_path / "in", ["a/1.png", "a/2.png", "b/1.png"])
    data = load(source)
    shutil.copy(source / "a/2.png", source / "a/1.png")
    with pytest.raises(InputError, match=r"a/1.png \(changed\)"):
        export(Analysis(data), tmp_path / "out")
    (source / "a/1.png").unlink()
    with pytest.raises(InputError, match=r"a/1.png \(No such"):
        export(Analysis(data), tmp_path / "out")
    assert list(tmp_path.iterdir()) == [source]
    assert export(by_id(data, {"a/1.png": REMOVE}), tmp_path / "out").kept == 2


def test_nothing_is_overwritten_or_put_into_the_source(tmp_path):
    source = pictures(tmp_path / "in", ["a/1.png", "b/1.png"])
    analysis = Analysis(load(source))
    write(tmp_path, {"full/mine.txt": "mine"})
    (tmp_path / "link").symlink_to(source)
    before = sorted(tmp_path.rglob("*"))
    refusals = {"full": "not empty", "full/mine.txt": "a file", "in/new/out": "inside", "link/out": "inside"}
    for name, words in refusals.items():
        with pytest.raises(InputError, match=words):
            export(analysis, tmp_path / name)
    assert sorted(tmp_path.rglob("*")) == before
    (tmp_path / "empty").mkdir()
    assert export(analysis, tmp_path / "empty").report.is_file()


def test_a_cancel_or_a_full_disk_leaves_nothing(tmp_path, analysed, monkeypatch):
    job = Job(lambda _: job.cancel())
    with pytest.raises(Cancelled):
        export(analysed, tmp_path / "out", job=job)

    def fail(_):
        raise OSError(errno.ENOSPC, "")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match=r"out: No space left"):
        export(analysed, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_decisions_win_over_the_bulk_removal(tmp_path, analysed):
    top = analysed.ranking(top=5).tolist()
    analysis = replace(
        analysed, decisions=decided(analysed.dataset, {top[0]: KEEP, top[1]: "new", top[2]: REMOVE}).decisions
    )
    done = export(analysis, tmp_path / "out", remove_top=5)
    assert {int(row["index"]): (row["change"], row["by"]) for row in manifest(done.folder)} == {
        top[1]: ("relabelled", "user"),
        top[2]: ("removed", "user"),
        top[3]: ("removed", "bulk removal"),
        top[4]: ("removed", "bulk removal"),
    }
    assert np.array_equal(load(done.folder).values, np.delete(analysed.dataset.values, top[2:], axis=0))
    with pytest.raises(InputError, match="remove all"):
        export(analysed, tmp_path / "none", remove_top=300)


def test_the_preview_has_recall_only_where_the_study_measured_it(analysed):
    columns = removal_preview(analysed, with_top_removed(analysed, 10, "overall")).columns
    labels, study = analysed.dataset.labels, analysed.study
    assert columns["Removed"].tolist() == np.bincount(labels[analysed.ranking(top=10)], minlength=3).tolist()
    assert np.allclose(columns["Recall after"], study.curves["overall"].class_correct[1] / study.class_tested)
    assert "Recall after" not in removal_preview(analysed, with_top_removed(analysed, 9, "overall")).columns


def test_the_report_is_self_contained_and_keeps_text_as_text(tmp_path, analysed):
    page = export(analysed, tmp_path / "out", remove_top=3).report.read_text("utf-8")
    assert not re.search(r"<script|<b>a|href=|src=\"(?!data:)|url\(|@import", page)
    order = [
        "Verdict: ",
        "&lt;b&gt;a",
        "▲ 40",
        "No removal",
        "Random removal",
        "Recall per class",
        "citations",
    ]
    assert [page.index(words) for words in order] == sorted(page.index(words) for words in order)


def test_the_command_exports_a_session_and_prints_removals(tmp_path, analysed):
    oddlens.save_session(analysed, tmp_path / "s.h5")
    command = [
        sys.executable,
        "-m",
        "oddlens",
        "export",
        tmp_path / "s.h5",
        tmp_path / "out",
        "--remove-top",
        "4",
    ]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert sum(int(line.split()[2]) for line in printed.splitlines()[1:4]) == 4
    assert len(load(tmp_path / "out")) == 396
    assert subprocess.run(command, capture_output=True).returncode == 2
