import numpy as np
import pytest

from oddlens.data import Dataset, load
from oddlens.errors import InputError
from oddlens.features import extract
from oddlens.jobs import Job
from oddlens.settings import Settings
from oddlens_resources import SAMPLE

INK = np.random.default_rng(0).random((5000, 16, 16)) < 0.2


def features_of(values, kind, training=None):
    dataset = Dataset("data", values, np.full(len(values), -1, np.int32), (), len(values))
    return extract(dataset, Settings(features=kind), Job(), training)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_raw_does_not_copy(dtype):
    values = np.arange(60, dtype=dtype).reshape(3, 4, 5)
    features = features_of(values, "raw")
    assert features.kind == "raw" and not features.fitted
    assert np.shares_memory(features.points.rows, values) and features.points.columns == 20


@pytest.mark.parametrize("offset", [0, -5, 2**24])
def test_raw_integers_stay_exact(offset):
    values = np.arange(60).reshape(6, 10) + offset
    np.testing.assert_array_equal(features_of(values, "raw").points.rows, values)


@pytest.mark.parametrize("kind", ["raw", "bits"])
@pytest.mark.parametrize("pair", [np.uint8([0, 1]), np.uint8([0, 255]), np.float32([-1, 0.1])])
def test_two_valued_images_become_bits(kind, pair):
    points = features_of(pair[INK.astype(int)], kind).points
    assert points.is_bits
    np.testing.assert_array_equal(points.numbers(), INK.reshape(5000, -1))


def test_one_grey_pixel_or_a_table_means_numbers():
    images = INK * np.uint8(255)
    assert not features_of(images[:, 0], "raw").points.is_bits
    images[-1, 0, 0] = 9
    assert not features_of(images, "raw").points.is_bits


def test_bits_undo_an_enlargement_in_colour():
    large = (INK[:50] * np.uint8(200) + 20).repeat(3, axis=1).repeat(2, axis=2)
    points = features_of(np.stack([large] * 3, axis=-1), "bits").points
    np.testing.assert_array_equal(points.numbers(), INK[:50].reshape(50, -1))


def test_bits_are_the_same_for_dark_and_light_ink():
    digits = load(SAMPLE).values[:500]
    digits[0] = 0
    light, dark = (features_of(values, "bits").points.numbers() for values in (digits, 255 - digits))
    np.testing.assert_array_equal(light, dark)
    assert not light[0].any() and 0.08 < light.mean() < 0.2


def test_bits_need_images():
    with pytest.raises(InputError, match="need images"):
        features_of(np.zeros((3, 256)), "bits")
