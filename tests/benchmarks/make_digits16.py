"""Write the large-scale workload: 819,725 binary 16x16 digits, as an .npz file.

It has the size, split and class balance of the (private) data set of Goldstein and Uchida (2016):
614,794 training and 204,931 test images, with "0" three times as common as each other digit.
Each image is an MNIST digit under a random affine and elastic distortion, so it is a stand-in for
timing, not new handwriting. Training images come from MNIST's training writers and test images
from its test writers.

    make_digits16.py MNIST_FOLDER OUT.npz [--scale 1.0] [--seed 0]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import ndimage

import oddlens

SIDE = 16
BATCH = 20_000


def distort(images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sample the central 22x22 pixels of each image on a warped 16x16 grid, and binarise."""
    n = len(images)
    axis = (np.arange(SIDE) - (SIDE - 1) / 2) * (22 / SIDE)
    grid = np.stack(np.meshgrid(axis, axis, indexing="ij")).reshape(2, -1)
    at = (np.eye(2) + rng.normal(0, 0.07, (n, 2, 2))) @ grid + 13.5 + rng.normal(0, 0.4, (n, 2, 1))
    smooth = ndimage.gaussian_filter(rng.normal(size=(n, 2, SIDE, SIDE)), (0, 0, 2.5, 2.5))
    at += 4 * smooth.reshape(n, 2, -1)
    which = np.broadcast_to(np.arange(n)[:, None], (n, SIDE * SIDE))
    grey = ndimage.map_coordinates(images, [which, at[:, 0], at[:, 1]], order=1)
    return (grey >= 100).astype(np.uint8).reshape(n, SIDE, SIDE)


def make(
    mnist: oddlens.Dataset, part: str, n: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    images, labels = mnist.values[mnist.part(part)], mnist.labels[mnist.part(part)].astype(np.uint8)
    weight = np.where(labels == 0, 3.0, 1.0) / np.bincount(labels)[labels]
    picks = rng.choice(len(labels), n, p=weight / weight.sum())
    parts = [distort(images[picks[i : i + BATCH]], rng) for i in range(0, n, BATCH)]
    return np.concatenate(parts), labels[picks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mnist", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="multiple of the full size")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    mnist = oddlens.load(args.mnist)
    x_train, y_train = make(mnist, "train", round(614_794 * args.scale), rng)
    x_test, y_test = make(mnist, "test", round(204_931 * args.scale), rng)
    np.savez_compressed(args.out, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)


if __name__ == "__main__":
    main()
