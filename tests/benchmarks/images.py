"""Loading image files, beside a plain Pillow loop that opens and resizes each.

python tests/benchmarks/images.py [photos] [small] [memory]

It makes its own files, in a temporary folder.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import report, run_python, timed
from PIL import Image

import oddlens

MANY = 100_000


def picture(rng, width, height, mode="RGB"):
    """Shapes at three scales, and grain, so that it compresses about as a photo does."""
    layers = [
        Image.fromarray(rng.integers(0, 256, (rows, rows, 3), np.uint8)).resize((width, height))
        for rows in (4, 20, 100)
    ]
    shapes = Image.blend(Image.blend(layers[0], layers[1], 0.4), layers[2], 0.25)
    grain = rng.integers(0, 12, (height, width, 1), np.uint8)
    return Image.fromarray(np.minimum(shapes, 243) + grain).convert(mode)


def fill(folder, count, distinct, size, suffix, mode="RGB"):
    """`count` files in ten classes: hard links to `distinct` pictures."""
    rng = np.random.default_rng(0)
    paths = [folder / str(number % 10) / f"{number}.{suffix}" for number in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(exist_ok=True)
        if number < distinct:
            picture(rng, *size, mode).save(path, quality=90)
        else:
            os.link(paths[number % distinct], path)


def pillow_loop(folder, mode):
    return np.stack(
        [np.asarray(Image.open(path).convert(mode).resize((32, 32))) for path in sorted(folder.glob("*/*"))]
    )


def compare(work, count, distinct, size, suffix, mode="RGB"):
    with tempfile.TemporaryDirectory() as name:
        fill(folder := Path(name), count, distinct, size, suffix, mode)
        ours, dataset = timed(lambda: oddlens.load(folder), 3)
        theirs, pixels = timed(lambda: pillow_loop(folder, mode), 2)
    assert len(dataset) == len(pixels) == count
    report(f"{count:,} {work}", ours, "Pillow", theirs)


def peak(work, size, suffix):
    with tempfile.TemporaryDirectory() as name:
        fill(Path(name), MANY, 200, size, suffix)
        load = f"import sys, oddlens; assert len(oddlens.load(sys.argv[1])) == {MANY}"
        seconds, megabytes = run_python("-c", load, name)
    print(f"| {MANY:,} {work} | {seconds:.3g} s | | | {megabytes:,.0f} MB |", flush=True)


def photos():
    compare("JPEGs of 12 megapixels", 40, 2, (4000, 3000), "jpg")


def small():
    compare("grey PNGs of 28×28", 10_000, 200, (28, 28), "png", "L")
    compare("colour PNGs of 32×32", 10_000, 200, (32, 32), "png")
    compare("colour PNGs of 64×64", 5_000, 200, (64, 64), "png")
    compare("colour PNGs of 128×128", 1_000, 200, (128, 128), "png")


def memory():
    peak("colour PNGs of 64×64", (64, 64), "png")
    peak("JPEGs of 320×240", (320, 240), "jpg")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (photos, small, memory)}
    for part in sys.argv[1:] or parts:
        parts[part]()
