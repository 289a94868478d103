import errno
import os
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from oddlens.analysis import Analysis
from oddlens.data import Dataset, load
from oddlens.data.thumbnails import Thumbnails, compress
from oddlens.errors import Cancelled, InputError
from oddlens.features import extract
from oddlens.files import refuse_source, replace_atomically
from oddlens.jobs import Job
from oddlens.pipeline import analyse
from oddlens.session import is_session, manifest, open_session, save_session
from oddlens.settings import Settings


@pytest.fixture
def analysis():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 256, (40, 8, 8), dtype=np.uint8)
    files = [compress(image, True) for image in values]
    dataset = Dataset(
        "données",
        values,
        np.arange(40, dtype=np.int32) % 2,
        ("a/b", "\0🙂"),
        30,
        ids=np.array([f"\udcff{number}.png" for number in range(40)], object),
        truth=np.arange(40) < 3,
        thumbnails=Thumbnails(np.concatenate(files), np.cumsum([0, *map(len, files)])),
        source=Path("gone"),
        notices=("<b>",),
    )
    settings = Settings(removals=(1, 2), parameters={"loop.extent": 2.0})
    scores = {"lof": np.append(rng.random(29), np.nan), "knn": rng.random(30)}
    return Analysis(dataset, settings, extract(dataset, Settings(features="raw"), Job()), scores)


@pytest.fixture
def saved(analysis, tmp_path):
    save_session(analysis, tmp_path / "session.h5")
    return tmp_path / "session.h5"


def assert_same(found, expected):
    if is_dataclass(expected):
        assert type(found) is type(expected)
        for field in fields(expected):
            assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, Mapping):
        assert list(found) == list(expected)
        for key in expected:
            assert_same(found[key], expected[key])
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
    else:
        assert found == expected


def test_a_session_reopens_the_same_with_raw_features_stored_once(analysis, saved):
    reopened = open_session(saved)
    assert_same(reopened, analysis)
    assert np.shares_memory(reopened.features.points.rows, reopened.dataset.values)
    assert is_session(saved) and not is_session(saved.parent) and not is_session(saved.parent / "none")
    with pytest.raises(InputError, match="session"):
        load(saved)


def test_sessions_without_scores_and_with_a_study(analysis, saved):
    for other in (Analysis(analysis.dataset), analyse(analysis.dataset, Settings(detectors=("hbos",)))):
        save_session(other, saved)
        assert_same(open_session(saved), other)
    assert other.study is not None


def test_a_missing_field_takes_its_default(analysis):
    described, arrays = manifest.describe(replace(analysis, settings=Settings(k=3)))
    described["settings"] = {"seed": 4}
    described["dataset"]["classes"] = ["a", "b"]
    assert manifest.rebuild(described, arrays).settings == Settings(seed=4)


def test_damage_is_refused_or_harmless(analysis, saved):
    content, rng = saved.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(len(content), size=60):
        for damaged in (content[:at], content[:at] + rng.bytes(1) + content[at + 1 :]):
            saved.write_bytes(damaged)
            try:
                reopened = open_session(saved)
            except InputError as error:
                assert "session.h5" in str(error)
            else:
                assert_same(reopened, analysis)


def test_parts_that_disagree_are_refused(analysis, saved):
    save_session(replace(analysis, scores={"knn": np.zeros(3)}), saved)
    with pytest.raises(InputError, match="scores do not fit"):
        open_session(saved)


def test_newer_versions_and_external_links_are_refused(saved):
    with h5py.File(saved, "r+") as file:
        file["other"] = h5py.ExternalLink("other.h5", "/")
    with pytest.raises(InputError, match="external link"):
        open_session(saved)
    with h5py.File(saved, "r+") as file:
        file.attrs["oddlens_session_format"] = 2
    with pytest.raises(InputError, match="newer"):
        open_session(saved)


def test_a_failed_write_leaves_the_old_file(analysis, saved):
    before = saved.read_bytes()
    with pytest.raises(InputError, match=os.strerror(errno.ENOSPC)), replace_atomically(saved) as temporary:
        temporary.write_text("half")
        raise OSError(errno.ENOSPC, "full")
    job = Job(lambda _: job.cancel())
    with pytest.raises(Cancelled):
        save_session(analysis, saved, job)
    with pytest.raises(InputError, match="Cannot write"):
        save_session(analysis, saved.parent / "missing" / "a.h5")
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


def test_sources_are_never_overwritten(analysis, saved, tmp_path):
    images, labels, link = (
        tmp_path / name for name in ("a-images-idx3-ubyte", "a-labels-idx1-ubyte", "link")
    )
    images.touch()
    labels.touch()
    link.symlink_to(images)
    for sources in ({"source": images}, {"test_source": images}, {"source": tmp_path}):
        dataset = replace(analysis.dataset, **sources)
        for target in (images, labels, link):
            with pytest.raises(InputError, match="part of the data"):
                save_session(Analysis(dataset), target)
        refuse_source(tmp_path / "new.csv", dataset)
        refuse_source(saved, dataset)
