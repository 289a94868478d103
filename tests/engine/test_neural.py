import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from onnx import TensorProto
from safetensors.numpy import save_file

from made_data import dataset
from made_models import local_hub, naive_class_token, photos, tiny_weights, write_onnx, write_weights
from oddlens import Cancelled, Dataset, InputError, Job, Settings
from oddlens.features import extract
from oddlens.features.neural import cache, dinov2, network, store

pytestmark = pytest.mark.usefixtures("model_home")


def embed(images, model="", job=None):
    data = dataset(images, np.arange(len(images)) % 2)
    return extract(data, Settings(features="neural", model=model), job or Job()).points.rows


@pytest.fixture
def model(tmp_path):
    return write_weights(tmp_path / "tiny")


@pytest.fixture
def embedded(monkeypatch):
    """The pictures that reached the network, without its probe."""
    seen, original = [], network.Network.embed

    def spy(self, picture):
        if len(picture) == 12:
            seen.append(picture)
        return original(self, picture)

    monkeypatch.setattr(network.Network, "embed", spy)
    return seen


@pytest.fixture
def hub(monkeypatch):
    with local_hub(monkeypatch) as hub:
        yield hub


def test_the_graph_matches_a_naive_forward_pass(model):
    weights, quantised = tiny_weights(), network.Network(model)
    exact = network._start(dinov2.build(weights, quantised=False))
    for picture in photos(3):
        pixels = quantised.prepare(picture)
        expected = naive_class_token(weights, pixels[0])
        np.testing.assert_allclose(exact.run(None, {"pixels": pixels})[0].ravel(), expected, atol=2e-4)
        assert quantised.embed(picture) @ expected / np.linalg.norm(expected) > 0.998


def test_an_embedding_depends_on_neither_neighbours_nor_threads(model):
    images = photos()
    rows = embed(images, model, Job(threads=1))
    cache.cache_file().unlink()
    np.testing.assert_array_equal(embed(images[:4:-1], model, Job(threads=3)), rows[:4:-1])
    assert len(np.unique(rows, axis=0)) == len(images)


def test_a_cancelled_run_resumes(model, embedded):
    job = Job(threads=1)

    class Stopping(Dataset):
        def picture(self, sample):
            if sample == 10:
                raise Cancelled
            return super().picture(sample)

    with pytest.raises(Cancelled):
        extract(Stopping("made", photos(), np.zeros(24, "i4"), (), 24), Settings(model=model), job)
    rows = embed(photos(), model)
    assert len(embedded) == 24
    cache.cache_file().unlink()
    np.testing.assert_array_equal(embed(photos(), model), rows)


def test_other_weights_in_the_same_place_are_not_served_from_the_cache(model):
    before = embed(photos(), model)
    assert not np.allclose(embed(photos(), write_weights(model, seed=1)), before, atol=0.01)


@pytest.mark.parametrize("damage", ["file", "vectors", "folder"])
def test_a_damaged_cache_is_harmless(model, embedded, damage):
    rows, file = embed(photos(), model), cache.cache_file()
    if damage == "file":
        file.write_bytes(b"junk" * 9000)
    elif damage == "vectors":
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE embeddings SET vector = zeroblob(length(vector))")
    else:
        shutil.rmtree(file.parent)
        file.parent.touch()
    for _ in range(2):
        np.testing.assert_array_equal(embed(photos(), model), rows)
    embedded.clear()
    embed(photos(), model)
    assert len(embedded) == (24 if damage == "folder" else 0)


def test_the_cache_is_bounded_and_keeps_the_newest(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 200_000)
    with cache.EmbeddingCache(b"model") as kept:
        for number in range(600):
            kept.embedding(np.array([number]), lambda _: np.ones(384, np.float32))
        assert kept.embedding(np.array([599]), None).sum() == 384
    assert cache.cache_file().stat().st_size < 260_000


@pytest.mark.parametrize("shape", [(1, 3, 12, 12), ("n", 12, 12, 3), (4, 3, 12, 12)])
def test_an_own_model_gets_its_layout_and_is_pooled(tmp_path, shape):
    rows = embed(photos(), write_onnx(tmp_path / "own.onnx", shape))
    means = (photos().mean(axis=(1, 2)) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    np.testing.assert_allclose(rows, means / np.linalg.norm(means, axis=1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize(
    ("shape", "kind", "width"),
    [
        ((1, 1, 5, 7), TensorProto.UINT8, 35),
        (("n", "c", "h", "w"), TensorProto.FLOAT, 3 * 224 * 224),
        ((1, 4, 6, 3), TensorProto.FLOAT16, 72),
    ],
)
def test_an_own_model_gets_its_size_and_type(tmp_path, shape, kind, width):
    write_onnx(tmp_path / "own.onnx", shape, "Flatten", kind)
    assert embed(photos(2)[..., 0], tmp_path).shape == (2, width)


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (((1, 10),), "not images"),
        (((1, 3, 4, 4), "Identity", TensorProto.INT64), "int64"),
        (((1, 3, 4, 4), "Log"), "not finite"),
        (((1, 3, 4, 4), "Size"), "output of shape"),
    ],
)
def test_unusable_own_models_are_explained(tmp_path, made, cause):
    with pytest.raises(InputError, match=rf"own\.onnx.*{cause}"):
        embed(photos(), write_onnx(tmp_path / "own.onnx", *made))


def test_wrong_paths_are_explained(tmp_path):
    (tmp_path / "text.pt").write_text("no model")
    save_file({"other": np.ones(3)}, tmp_path / "other.safetensors")
    causes = {"": "must hold", "gone": "No such file", "text.pt": "ONNX", "other.safetensors": "it lacks"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            embed(photos(), tmp_path / name)


def test_only_the_download_uses_the_network(hub):
    with pytest.raises(InputError, match="oddlens model download"):
        embed(photos())
    assert not hub.requests
    assert store.download_model(Job()) == store.download_model(Job()) == store.installed_model()
    assert embed(photos()).shape == (24, 128)
    assert hub.requests == [f"/facebook/dinov2-small/resolve/{store.REVISION}/model.safetensors"]


def test_a_damaged_model_is_downloaded_again(hub):
    (store.download_model(Job()) / store.WEIGHTS).write_bytes(b"cut")
    with pytest.raises(InputError, match="download' again"):
        embed(photos())
    assert (store.download_model(Job()) / store.WEIGHTS).read_bytes() == hub.body


@pytest.mark.parametrize(("fault", "cause"), [("cut", "checksum"), ("404", "404"), ("down", "internet")])
def test_a_failed_download_leaves_nothing(hub, fault, cause):
    hub.body, hub.status = hub.body[:100], 404 if fault == "404" else 200
    if fault == "down":
        hub.RequestHandlerClass.do_GET = lambda _: None
    with pytest.raises(InputError, match=cause):
        store.download_model(Job())
    assert not list(store.download_folder().iterdir())


def test_a_bundled_model_is_found(model, monkeypatch):
    monkeypatch.setattr(store, "BUNDLED", model)
    np.testing.assert_array_equal(embed(photos()), embed(photos(), model))
