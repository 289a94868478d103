"""Tiny models, a naive DINOv2, and a local stand-in for the model hub."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import onnx
from onnx import TensorProto, helper
from safetensors.numpy import save
from scipy.special import erf, softmax

from oddlens.features.neural import store

WIDTH, DEPTH, TRAINED_CELLS = 128, 2, 11


def tiny_weights(seed=0):
    linears = {"embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14), "layernorm": (WIDTH,)}
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + TRAINED_CELLS**2, WIDTH),
    }
    for layer in (f"encoder.layer.{at}." for at in range(DEPTH)):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            linears[f"{layer}attention.{name}"] = (WIDTH, WIDTH)
        linears |= {f"{layer}mlp.fc1": (4 * WIDTH, WIDTH), f"{layer}mlp.fc2": (WIDTH, 4 * WIDTH)}
        linears |= {f"{layer}norm{at}": (WIDTH,) for at in (1, 2)}
        shapes |= {f"{layer}layer_scale{at}.lambda1": (WIDTH,) for at in (1, 2)}
    for name, shape in linears.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(seed)
    return {
        name: (rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]) if shape[0] > 1 else 1)).astype("f4")
        for name, shape in shapes.items()
    }


def write_weights(folder, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / store.WEIGHTS).write_bytes(save(tiny_weights(seed)))
    return folder


def naive_class_token(weights, pixels):
    """`pixels` is (3, 112, 112)."""

    def linear(rows, name):
        return rows @ weights[f"{name}.weight"].reshape(-1, rows.shape[1]).T + weights[f"{name}.bias"]

    def norm(rows, name):
        rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-6)
        return rows * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    cubic = np.zeros((8, TRAINED_CELLS))
    for cell in range(8):
        centre = (cell + 0.5) * TRAINED_CELLS / 8 - 0.5
        for tap in range(int(centre) - 1, int(centre) + 3):
            d = abs(tap - centre)
            weight = 1.25 * d**3 - 2.25 * d**2 + 1 if d < 1 else -0.75 * (d**3 - 5 * d**2 + 8 * d - 4)
            cubic[cell, np.clip(tap, 0, TRAINED_CELLS - 1)] += weight
    positions = weights["embeddings.position_embeddings"][0]
    patches = pixels.reshape(3, 8, 14, 8, 14).transpose(1, 3, 0, 2, 4).reshape(64, -1).astype(float)
    patches = (
        linear(patches, "embeddings.patch_embeddings.projection") + np.kron(cubic, cubic) @ positions[1:]
    )
    tokens = np.vstack((weights["embeddings.cls_token"][0] + positions[0], patches))
    for layer in (f"encoder.layer.{at}." for at in range(DEPTH)):
        normal = norm(tokens, f"{layer}norm1")
        parts = (linear(normal, f"{layer}attention.attention.{name}") for name in ("query", "key", "value"))
        heads = zip(*(np.hsplit(part, WIDTH // 64) for part in parts), strict=True)
        attended = np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in heads])
        tokens += linear(attended, f"{layer}attention.output.dense") * weights[f"{layer}layer_scale1.lambda1"]
        hidden = linear(norm(tokens, f"{layer}norm2"), f"{layer}mlp.fc1")
        hidden *= (1 + erf(hidden / np.sqrt(2))) / 2
        tokens += linear(hidden, f"{layer}mlp.fc2") * weights[f"{layer}layer_scale2.lambda1"]
    return norm(tokens, "layernorm")[0]


def write_onnx(path, shape, operator="Identity", kind=TensorProto.FLOAT):
    graph = helper.make_graph(
        [helper.make_node(operator, ["in"], ["out"])],
        "own",
        [helper.make_tensor_value_info("in", kind, shape)],
        [helper.make_empty_tensor_value_info("out")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    return path


def photos(count=24):
    return np.random.default_rng(0).integers(0, 256, (count, 12, 12, 3), np.uint8)


@contextmanager
def local_hub(monkeypatch):
    """Serves tiny weights as the photo model. Its `body` and `status` may be changed."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.requests.append(self.path)
            self.send_response(hub.status)
            self.end_headers()
            self.wfile.write(hub.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.body, hub.status, hub.requests = save(tiny_weights()), 200, []
        monkeypatch.setattr(store, "SHA256", hashlib.sha256(hub.body).hexdigest())
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        template = f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        try:
            yield hub
        finally:
            hub.shutdown()
