"""What every registered detector must do."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oddlens
from made_data import blobs, dataset
from naive_detectors import fit, group_of, score_new
from oddlens.detectors import PRESETS, check_parameters, parameters_for, registry, resolve
from oddlens.detectors.fitting import fit_detector
from oddlens.errors import Cancelled, InputError
from oddlens.jobs import Job

random = np.random.default_rng(0)
CASES = {
    "two rows": np.array([[0.0, 1], [2, 3]]),
    "all equal": np.full((15, 3), 0.1),
    "equal bits": np.zeros((4, 3), bool),
    "one column": random.normal(size=(40, 1)),
    "many copies": np.repeat(random.normal(size=(4, 3)), [25, 1, 12, 2], axis=0),
    "mostly zeros": random.normal(size=(60, 8)) * (random.random((60, 8)) < 0.04),
    "singular": random.normal(size=(50, 1)) * [1.0, 2, 0],
    "wide": random.normal(size=(12, 40)),
    "bits": random.random((90, 70)) < 0.2,
    "bytes": random.integers(0, 256, (60, 5), np.uint8),
    "float32": (1e6 + 0.1 * random.integers(0, 30, (60, 3))).astype(np.float32),
}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
each_detector = pytest.mark.parametrize("key", registry())


@each_detector
@pytest.mark.parametrize("case", CASES)
def test_scores_are_finite_and_ignore_threads_and_row_order(key, case):
    values = CASES[case]
    group = group_of(values.copy())
    fitted = fit(key, group, Job(threads=1))
    assert (fitted.scores.shape, fitted.scores.dtype) == ((len(values),), np.float64)
    new = score_new(
        fitted, np.concatenate([values[:1], values[:3] ^ True if values.dtype == bool else values[:3] + 1])
    )
    assert np.isfinite([*fitted.scores, *new]).all()
    assert score_new(fitted, values[:0]).shape == (0,)
    assert_array_equal(group.points.numbers(), values)
    assert_array_equal(fit(key, group).scores, fitted.scores)
    assert_array_equal(fit(key, group_of(values[::-1]), Job(threads=2)).scores[::-1], fitted.scores)


@each_detector
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ["many copies", "bits"])
def test_labels_may_be_missing_rare_or_at_odds_among_copies(key, case):
    values = CASES[case]
    labels = np.append(np.resize([0, 2, -1, 2], len(values) - 1), 5)
    fitted = fit(key, group_of(values, labels=labels), Job(threads=1))
    assert np.isfinite([*fitted.scores, *score_new(fitted, values[:4], [-1, 0, 1, 5])]).all()
    backwards = fit(key, group_of(values[::-1], labels=labels[::-1]), Job(threads=2))
    assert_array_equal(backwards.scores[::-1], fitted.scores)


@pytest.mark.parametrize("key", [key for key, detector in registry().items() if detector.most_rows])
def test_a_large_group_is_fitted_on_a_sample(key):
    detector, values = replace(registry()[key], most_rows=30), CASES["bytes"][np.arange(80) % 60]
    group = group_of(values)
    scores = fit_detector(detector, group, {}, Job()).scores
    assert any("fitted on 30 random samples" in notice for notice in group.notices)
    chosen = group.sample(30)[0]
    alone, rest = fit(key, group_of(values[chosen])), np.setdiff1d(np.arange(60), chosen % 60)
    assert_array_equal(scores[chosen], alone.scores)
    assert_allclose(scores[rest], score_new(alone, values[rest]), rtol=1e-4)
    assert_array_equal(scores[60:], scores[:20])
    assert_array_equal(fit_detector(detector, group_of(values[::-1]), {}, Job()).scores[::-1], scores)


@each_detector
def test_single_precision_far_from_zero_scores_as_double(key):
    values = CASES["float32"]
    assert_allclose(fit(key, group_of(values)).scores, fit(key, group_of(values.astype(float))).scores)


@each_detector
def test_a_cancelled_job_stops(key):
    job = Job()
    job.cancel()
    with pytest.raises(Cancelled):
        fit(key, group_of(CASES["bytes"]), job)


def test_presets_expand_without_repeats():
    assert [d.key for d in resolve(["knn", "paper"])] == list(PRESETS["paper"].keys)
    with pytest.raises(InputError, match=r"'inflow'.*inflo"):
        resolve(["inflow"])


def test_parameters_override_defaults():
    assert parameters_for(registry()["cblof"], {"cblof.beta": 3, "ucblof.alpha": 1}) == {
        "alpha": 0.9,
        "beta": 3,
    }


@pytest.mark.parametrize("given", [{"loop.extnt": 2}, {"loop.extent": np.nan}, {"cmgos-mcd.components": 2.5}])
def test_bad_parameters_are_named(given):
    with pytest.raises(InputError, match=next(iter(given))):
        check_parameters(given)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, oddlens.detectors; print({'numba', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_ensemble_alone_fits_its_members_with_the_users_parameters():
    given = {"loop.extent": 1, "cmgos.shrinkage": 0.9}
    plain = oddlens.analyse(dataset(*blobs(300)), detectors="average", study=False)
    changed = oddlens.analyse(plain, parameters=given, study=False)
    beside = oddlens.analyse(plain.dataset, detectors="paper,average", parameters=given, study=False)
    assert not np.allclose(changed.scores["average"], plain.scores["average"])
    np.testing.assert_allclose(changed.scores["average"], beside.scores["average"])
