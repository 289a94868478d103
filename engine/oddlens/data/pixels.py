"""Size and colour conversions of image stacks: (n, height, width) or (n, height, width, 3)."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def grey(images: Array) -> Array:
    return images if images.ndim == 3 else np.asarray(np.einsum("nhwc,c->nhw", images, _LUMA))


def resample(images: Array, height: int, width: int) -> Array:
    """Each new pixel is the mean of the area that it covers."""
    if images.shape[1:3] == (height, width):
        return images
    if images.ndim == 4:
        return np.stack([resample(images[..., channel], height, width) for channel in range(3)], axis=-1)
    return np.asarray(_overlaps(images.shape[1], height) @ images @ _overlaps(images.shape[2], width).T)


def conform(images: Array, target: Array) -> Array:
    """`images` with the size and colours of the stack `target`, ready to be assigned to it."""
    if images.shape[1:] != target.shape[1:]:
        images = resample(grey(images) if target.ndim == 3 else images, *target.shape[1:3])
    if target.dtype.kind != "f" and images.dtype.kind == "f":
        images = np.rint(images)
    return images[..., None] if images.ndim < target.ndim else images


def _overlaps(old: int, new: int) -> Array:
    edges = np.arange(new + 1)[:, None] * (old / new)
    covered = np.clip(edges - np.arange(old), 0, 1)
    return np.asarray(np.diff(covered, axis=0) * (new / old), np.float32)
