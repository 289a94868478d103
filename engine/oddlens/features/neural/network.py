"""An ONNX model that turns one picture into one embedding."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from oddlens.arrays import Array
from oddlens.errors import InputError
from oddlens.features.neural.store import WEIGHTS, download_folder

FREE_SIDE = 224
"""For a model that takes any size. Patches of 14, 16 and 32 pixels all divide it."""
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_FATAL_ONLY = 4


class Network:
    """Each run takes one picture on one thread, so that an embedding depends on nothing but its picture."""

    def __init__(self, path: Path) -> None:
        """`path` is an ONNX file, or DINOv2's safetensors file or its folder."""
        self._file = file = _model_file(path)
        is_own = file.suffix.lower() != ".safetensors"
        try:
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").digest()
            self._session = _start(str(file) if is_own else _dinov2(file))
        except Exception as error:  # Neither ONNX Runtime's errors nor safetensors' share a base.
            expected = "an ONNX model" if is_own else "DINOv2's weights"
            cure = " Run 'oddlens model download' again." if file.parent == download_folder() else ""
            raise InputError(f"{file} cannot be read as {expected}: {_cause(error)}.{cure}") from error
        self._read_input()
        probe = self.embed(np.arange(192, dtype=np.uint8).reshape(8, 8, 3))
        self.width = len(probe)
        # The probe also tells apart runtimes, ways of pooling, and weights kept in further files.
        self.fingerprint = digest + hashlib.sha256(probe.tobytes()).digest()
        self.notices = (self._describe(),) if is_own else ()

    def embed(self, picture: Array) -> Array:
        """A float32 vector of length 1, from uint8 pixels of any size, grey or colour."""
        feed = {self._input: self.prepare(picture)}
        try:
            output = np.asarray(self._session.run([self._output], feed)[0], np.float32)
        except Exception as error:
            raise InputError(
                f"{self._file} fails on a {self._size[0]}×{self._size[1]} image: {_cause(error)}."
            ) from error
        if not (2 <= output.ndim <= 4 and len(output) == self._batch and output.size):
            raise InputError(
                f"{self._file} gives an output of shape {output.shape}, not a vector, tokens or a feature "
                "map for each image."
            )
        if not np.isfinite(output).all():
            raise InputError(f"{self._file} gives values that are not finite numbers.")
        return _unit(self._pool(output[0]))

    def prepare(self, picture: Array) -> Array:
        """The model's input. The picture is stretched, not cropped, since a fault may lie at its edge."""
        image = Image.fromarray(picture).convert("RGB" if self._channels == 3 else "L")
        pixels = np.atleast_3d(np.asarray(image.resize(self._size, Image.Resampling.BICUBIC)))
        if self._type is not np.uint8:
            pixels = pixels / np.float32(255)
            if self._channels == 3:
                pixels = (pixels - IMAGENET_MEAN) / IMAGENET_DEVIATION
        pixels = pixels.transpose(2, 0, 1) if self._channels_first else pixels
        return np.ascontiguousarray(np.broadcast_to(pixels, (self._batch, *pixels.shape)), self._type)

    def _read_input(self) -> None:
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            raise InputError(f"{self._file} takes {len(inputs)} inputs. It must take images alone.")
        shape = [size if isinstance(size, int) and size > 0 else None for size in inputs[0].shape]
        if len(shape) != 4 or not (shape[1] in (1, 3, None) or shape[3] in (1, 3)):
            raise InputError(
                f"{self._file} takes an input of shape {inputs[0].shape}, not images: (batch, channels, "
                "height, width) or (batch, height, width, channels), with 1 or 3 channels."
            )
        if inputs[0].type not in _INPUT_TYPES:
            raise InputError(f"{self._file} takes a {inputs[0].type}, not floating-point numbers or bytes.")
        self._channels_first = shape[1] in (1, 3) or shape[3] not in (1, 3)
        channels, height, width = shape[1:] if self._channels_first else (shape[3], *shape[1:3])
        self._batch, self._channels = shape[0] or 1, channels or 3
        self._size = (width or height or FREE_SIDE, height or width or FREE_SIDE)
        self._input, self._type = inputs[0].name, _INPUT_TYPES[inputs[0].type]
        self._output = self._session.get_outputs()[0].name

    def _pool(self, output: Array) -> Array:
        if output.ndim == 3:
            return np.asarray(output.mean(axis=(1, 2) if self._channels_first else (0, 1)))
        if output.ndim == 2 and len(output) > 1:
            return np.concatenate((_unit(output[0]), _unit(output[1:].mean(axis=0))))
        return output.ravel()

    def _describe(self) -> str:
        scaled = "standardised as for ImageNet" if self._channels == 3 else "from 0 to 1"
        return (
            f"{self._file.name} was given {self._size[0]}×{self._size[1]} pixels, "
            f"{'from 0 to 255' if self._type is np.uint8 else scaled}. "
            f"Its output {self._output!r} gave {self.width:,} features."
        )


def _model_file(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where a folder is closed to the user.)
        return path
    found = list(path.glob(WEIGHTS)) or list(path.glob("*.onnx"))
    if len(found) != 1:
        raise InputError(f"{path} must hold {WEIGHTS} or exactly one .onnx file. Or name the file itself.")
    return found[0]


def _dinov2(file: Path) -> bytes:
    from safetensors.numpy import load_file

    from oddlens.features.neural.dinov2 import build

    return build(load_file(file))


def _start(model: str | bytes) -> Any:
    # ONNX Runtime reports to its maker unless this is set before it loads. On Windows, the call does it.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).strip().rstrip(".")


def _unit(vector: Array) -> Array:
    return np.asarray(vector / (np.sqrt(np.square(vector, dtype=float).sum()) or 1), np.float32)
