"""The photo model beside transformers on PyTorch: agreement, and images a second on one core.

    python tests/benchmarks/neural.py PHOTOS

Needs torch, transformers and `oddlens model download`.
"""

import sys
import time

import numpy as np
import torch
from safetensors.numpy import load_file
from transformers import Dinov2Model

import oddlens
from oddlens.features.neural import dinov2, network, store

COUNT, ROUNDS = 32, 3


def main(path):
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    data, folder = oddlens.load(path), store.installed_model()
    pictures = [data.picture(sample) for sample in range(min(COUNT, len(data)))]
    ours = network.Network(folder)
    peer = Dinov2Model.from_pretrained(store.REPOSITORY, revision=store.REVISION).eval()
    pixels = np.concatenate([ours.prepare(picture) for picture in pictures])

    def run_peer(batch):
        return torch.cat([peer(part).pooler_output for part in torch.from_numpy(pixels).split(batch)]).numpy()

    runs = {
        "Oddlens, with resizing": lambda: np.array([ours.embed(picture) for picture in pictures]),
        "PyTorch, batches of 8": lambda: run_peer(8),
        "PyTorch, batches of 32": lambda: run_peer(32),
    }
    rates, results = dict.fromkeys(runs, 0), {}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            started = time.process_time()
            results[name] = run()
            rates[name] = max(rates[name], len(pictures) / (time.process_time() - started))
    for name, rate in rates.items():
        print(f"{name}: {rate:.1f} images a second")

    quantised, expected, _ = results.values()
    exact = network._start(dinov2.build(load_file(folder / store.WEIGHTS), quantised=False))
    found = np.array([exact.run(None, {"pixels": one[None]})[0].ravel() for one in pixels])
    difference = np.abs(found - expected).max()
    cosines = (quantised * expected).sum(axis=1) / np.linalg.norm(expected, axis=1)
    print(f"Unquantised: largest difference {difference:.1e}")
    print(f"Quantised: mean cosine {cosines.mean():.4f}, least {cosines.min():.4f}")
    assert difference < 1e-3 and cosines.min() > 0.95


if __name__ == "__main__":
    main(sys.argv[1])
