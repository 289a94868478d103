import numpy as np
import pytest
from numpy.testing import assert_allclose

from naive_detectors import fit, group_of, hbos, score_new

random = np.random.default_rng(0)
CASES = {
    "floats": random.lognormal(size=(200, 4)),
    "bits": random.random((200, 70)) < np.linspace(0, 0.7, 70),
    "bytes": (random.integers(0, 256, (340, 6)) * (random.random((340, 6)) < 0.5)).astype(np.uint8),
    "few values": random.binomial([0, 1, 2, 9, 30], 0.4, (140, 5)).astype(np.float32),
    "unseen values": np.array([1.0, 1, 3, *range(40)])[:, None],
}


@pytest.mark.parametrize("key", ["hbos", "hbos-dynamic"])
@pytest.mark.parametrize("case", CASES)
def test_scores_follow_the_formula(key, case):
    values, new = np.split(CASES[case], [-40])
    fitted = fit(key, group_of(values))
    expected = hbos(values, CASES[case], dynamic=key == "hbos-dynamic")
    assert_allclose([*fitted.scores, *score_new(fitted, new)], expected, atol=1e-9)


def test_static_bins_rank_as_pyod_does():
    from pyod.models.hbos import HBOS

    values = np.random.default_rng(1).normal(size=(400, 3))
    theirs = HBOS(n_bins=20, alpha=1e-12).fit(values).decision_scores_ * np.log10(2)
    assert np.ptp(fit("hbos", group_of(values)).scores - theirs) < 1e-6
