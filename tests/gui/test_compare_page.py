import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtGui import QImage
from sklearn.metrics import average_precision_score, roc_auc_score

from oddlens.compare import evaluation
from oddlens.compare.agreement import agreement
from oddlens.detectors import PRESETS, registry
from oddlens.settings import Settings
from oddlens_gui.dialogs import prompts
from oddlens_gui.dialogs.settings import SettingsDialog
from oddlens_gui.pages.compare import comparing
from oddlens_gui.plots.figure import named_lines


@pytest.fixture
def flagged(tmp_path):
    """The outliers stand out only in a column with small units, so raw features miss them."""
    random = np.random.default_rng(0)
    rows, flags = random.normal(size=(200, 3)) * (1, 1000, 1000), np.arange(200) % 20 == 0
    rows[flags, 0] = random.choice((-1, 1), 10) * random.uniform(5, 15, 10)
    np.savez(tmp_path / "flagged.npz", X=rows, y=flags.astype(int))
    return tmp_path / "flagged.npz"


@pytest.fixture
def marked(window, load, settle, flagged, monkeypatch):
    load(flagged, analyse=False)
    monkeypatch.setattr(prompts, "ask_text", lambda _parent, _question, suggestion: suggestion)
    window.commands.mark_outliers.trigger()
    settle()
    window.commands.analyse.trigger()
    settle()
    return window.document.analysis


@pytest.fixture
def show(window, settle):
    def show():
        page = window.workspace.show_page("Compare")
        settle()
        return page

    return show


@pytest.fixture
def choose(settle):
    def choose(box, key):
        box.setCurrentIndex(box.findData(key))
        box.activated.emit(box.currentIndex())
        settle()

    return choose


def column(table, header):
    cells = table.cells
    return [cells.text(row, cells.headers.index(header)) for row in range(cells.count)]


def test_an_array_becomes_the_truth_and_the_table_matches_scikit_learn(marked, show):
    assert (marked.dataset.truth.sum(), marked.dataset.classes) == (10, ())
    page = show()
    assert "on table features finds the 10 outliers" in page.sentence.text()
    for header, oracle in (("ROC AUC", roc_auc_score), ("Avg. prec.", average_precision_score)):
        expected = [f"{oracle(marked.dataset.truth, marked.scores[key]):.3f}" for key in page.table.keys]
        assert column(page.table, f"{header}\ntable") == expected
    assert max(map(float, column(page.table, "Avg. prec.\nraw"))) < 0.5
    for expected in (["knn", "lof"], ["lof", "knn"]):
        page.table.horizontalHeader().sectionClicked.emit(0)
        assert page.table.keys == page.bars.keys == expected


def test_another_cut_or_an_earlier_choice_scores_nothing_again(marked, show, choose, monkeypatch):
    page = show()
    choose(page.split, "70/30")
    assert page.comparing.comparison.tested == 60
    monkeypatch.delattr(evaluation, "score_samples")
    choose(page.split, "all")
    choose(page.flag, "number")
    assert column(page.table, "Flagged\nraw") == ["100", "100"]


def test_a_large_set_waits_to_be_asked_for_raw_features(marked, show, settle, monkeypatch):
    monkeypatch.setattr(comparing, "QUICK_SAMPLES", 100)
    page = show()
    for clicks, kinds in ((0, ["table"]), (2, ["table"]), (1, ["table", "raw"])):
        for _ in range(clicks):  # The second click is Cancel.
            page.proceed.click()
        settle()
        assert list(page.comparing.comparison.by_features) == kinds


def test_plots_and_tables_are_saved(marked, show, settle, user, tmp_path):
    page = show()
    for number, action in enumerate(page._saves):
        user.destination = tmp_path / f"{number}.{'csv' if 'CSV' in action.text() else 'png'}"
        action.trigger()
        settle()
    assert all(QImage(str(tmp_path / f"{number}.png")).width() > 500 for number in (0, 1, 3))
    for name, count in (("2.csv", 4), ("4.csv", 2)):
        assert len(list(csv.DictReader((tmp_path / name).read_text().splitlines()))) == count


def test_lone_finds_open_for_review_and_decisions_become_the_truth(window, load, images, show, settle):
    load(images, analyse=False)
    window.document.choose_settings(Settings(detectors=("knn", "hbos")))
    window.commands.analyse.trigger()
    settle()
    analysis, page = window.document.analysis, show()
    assert not page.tabs.isTabVisible(0)
    own, other = (set(analysis.ranking(key, 10)) for key in ("knn", "hbos"))
    assert set(page.finds.samples) == own - other != set()
    page.finds.review.click()
    settle()
    assert set(window.workspace.show_page("Samples").browser.view.sequence()) == own - other
    for count, sample in enumerate((7, 8), 1):
        window.workspace.show_page("Samples")
        window.document.review.remove([sample])
        assert show().comparing.comparison.outliers == count


def test_one_click_adds_detectors_to_a_single_one(window, load, images, show, settle, monkeypatch):
    monkeypatch.setitem(PRESETS, "broad", replace(PRESETS["broad"], chosen=("lof", "hbos")))
    load(images, analyse=False)
    window.document.choose_settings(Settings(detectors=("knn",)))
    window.commands.analyse.trigger()
    settle()
    page = show()
    assert page.add_detectors.isVisible()
    page.add_detectors.click()
    settle()
    assert page.content.isVisible()
    assert page.heat_map.keys == ("knn", "lof", "hbos")


def test_the_classifier_reruns_only_the_study(window, load, images, choose):
    before = load(images)
    choose(window.workspace.show_page("Study").classifier, "tree")
    after = window.document.analysis
    assert "decision tree" in after.study.method
    assert after.scores["lof"] is before.scores["lof"]


def test_many_rankings_get_few_named_lines_and_the_chosen_one_is_among_them():
    keys = list(registry())
    lines = named_lines(keys, keys, keys[-1])
    assert list(lines) == [*keys[:5], keys[-1]]
    assert len({line.colour for line in lines.values()}) == 6


def test_the_picker_searches_and_follows_presets(window, load, images):
    picker = SettingsDialog(window, Settings(), load(images, analyse=False).dataset).picker
    picker.presets["paper"].click()
    picker.search.setText("HBOS dynamic")
    assert [key for key, item in picker.items.items() if not item.isHidden()] == ["hbos-dynamic"]
    assert picker.chosen() == ("paper",)


def test_a_new_batch_is_scored_against_the_training_set(window, load, images, settle, tmp_path, monkeypatch):
    with np.load(images) as arrays:
        np.savez(tmp_path / "batch.npz", X=arrays["X"][:20], y=arrays["y"][:20])

    def fill_in(dialog):
        assert not dialog.fit.isEnabled()
        assert dialog.fit.findData("normal") < 0
        dialog.batch.text.setText(str(tmp_path / "batch.npz"))
        return 1

    load(images, analyse=False)
    monkeypatch.setattr(SettingsDialog, "exec", fill_in)
    for action in (window.commands.settings, window.commands.analyse):
        action.trigger()
        settle()
    analysis = window.document.analysis
    assert (analysis.settings.fit, len(analysis.scores["knn"])) == ("train", 20)


def test_a_detector_that_scores_all_alike_finds_nothing(load, images):
    analysis = load(images)
    found = agreement(replace(analysis, scores={**analysis.scores, "hbos": np.ones(180)}))
    assert (len(found.only["hbos"]), found.overlap[2].sum()) == (0, 0)


def test_two_rankings_are_named_with_what_they_share(load, images):
    rising = np.arange(180.0)
    analysis = replace(load(images), scores={"knn": rising, "lof": np.roll(rising, -6)})
    assert agreement(analysis).sentence == "k-NN and LOF share 4 of their top 10 samples."
