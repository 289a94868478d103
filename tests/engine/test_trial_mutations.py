"""Damaged files, under a cap on memory and time: a clear refusal, or what the file really holds."""

import gzip
import io
import json
import os
import signal
import struct
import traceback
import zlib

import h5py
import numpy as np
import psutil
import pytest

from made_sessions import FOLDER
from oddlens import InputError, load, open_session
from oddlens.session.manifest import describe
from trials import fork, on_linux, size, status_of

pytestmark = on_linux
SECONDS, EXTRA_BYTES = 20, 2 << 30
PIXELS = np.random.default_rng(0).integers(0, 256, (12, 4, 4), np.uint8)
LABELS = np.arange(12, dtype=np.uint8) % 3
IDX = struct.pack(">4I", 0x803, *PIXELS.shape) + PIXELS.tobytes()


def written(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def save_hdf5(stream, labels, **storage):
    with h5py.File(stream, "w") as file:
        file.create_dataset("X", data=PIXELS, **storage)
        file["y"] = labels


def read_hdf5(path):
    with h5py.File(path) as file:
        return [
            file[name][()]
            for name in file
            if isinstance(file.get(name), h5py.Dataset) and file[name].ndim > 1
        ]


def read_idx(path):
    content = path.read_bytes()
    return [np.frombuffer(content, {8: "u1", 9: "i1"}[content[2]], offset=4 + 4 * content[3])]


def unchanged(_path):
    return [PIXELS]


# Without a checksum, damaged numbers are still numbers: the right result is then another reader's.
ARRAYS = {
    "idx": (IDX, read_idx),
    "idx.gz": (gzip.compress(IDX, mtime=0), unchanged),
    "npy": (written(np.save, PIXELS), lambda path: [np.load(path)]),
    "npz": (written(np.savez, X=PIXELS, y=LABELS), unchanged),
    "packed.npz": (written(np.savez_compressed, X=PIXELS, y=LABELS), unchanged),
    "h5": (written(save_hdf5, LABELS), read_hdf5),
    "packed.h5": (written(save_hdf5, list("abc" * 4), compression="gzip", chunks=(5, 4, 4)), read_hdf5),
}


def mutated(content, seed):
    random, changed = np.random.default_rng(seed), bytearray(content)
    used = np.flatnonzero(np.frombuffer(content, np.uint8))
    for _ in range(random.choice([1, 1, 1, 2, 5])):
        at = min(
            random.choice(used[: random.choice([40, len(used), len(used)])]) + random.integers(3),
            len(changed) - 1,
        )
        match random.integers(9):
            case 0:
                return bytes(changed[:at])
            case 1:
                changed[at : at + random.integers(2)] = random.bytes(random.integers(9))
            case 2 | 3:
                changed[at : at + 4] = (b"\xff\xff\xff\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f")[
                    random.integers(3)
                ]
            case 4 | 5:
                changed[at] = random.integers(256)
            case _:
                changed[at] ^= 1 << random.integers(8)
    return bytes(changed)


def failures(check, count, log):
    """By seed, what went wrong. One child takes seed after seed, and a new one follows a crash."""

    def work():
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + EXTRA_BYTES, -1))
        with log.open("w", buffering=1) as lines:
            for seed in range(first, count):
                print(json.dumps([seed, None]), file=lines)
                signal.alarm(SECONDS)
                try:
                    check(seed)
                except InputError as error:
                    assert os.fspath(log.stem) in str(error), error
                except Exception:
                    print(json.dumps([seed, traceback.format_exc(-2)]), file=lines)

    found, first = {}, 0
    while first < count:
        status = status_of(fork(work))
        lines = [json.loads(line) for line in log.read_text().splitlines()]
        found |= {seed: problem for seed, problem in lines if problem}
        if status:
            found[lines[-1][0]] = f"ended with status {status}"
        first = lines[-1][0] + 1
    return "\n".join(f"{seed}: {problem}" for seed, problem in found.items())


@pytest.mark.parametrize("kind", ARRAYS)
def test_damaged_arrays(tmp_path, kind):
    (content, oracle), path = ARRAYS[kind], tmp_path / f"damaged.{kind}"

    def check(seed):
        path.write_bytes(mutated(content, seed))
        found = load(path)
        assert any(np.array_equal(found.values.ravel(), each.ravel()) for each in oracle(path))
        if "npz" in kind:
            assert np.array_equal(found.labels, LABELS)

    path.write_bytes(content)
    assert np.array_equal(load(path).values, PIXELS)
    assert not (found := failures(check, size(60, 1500), tmp_path / "damaged.log")), found


def test_a_damaged_heap_of_text_does_not_hang_hdf5(tmp_path):
    def check(_seed):
        with pytest.raises(InputError, match="garbled"):
            load(path)

    content = bytearray(ARRAYS["packed.h5"][0])
    first_object = content.index(b"GCOL") + 16
    content[first_object : first_object + 16] = bytes(16)
    (path := tmp_path / "damaged.h5").write_bytes(content)
    assert not failures(check, 1, tmp_path / "damaged.log")


def fingerprint(analysis):
    described, arrays = describe(analysis)
    return json.dumps(described), [zlib.crc32(array.tobytes()) for array in arrays.values()]


@pytest.mark.parametrize("kind", ["images", "table"])
def test_damaged_sessions(tmp_path, kind):
    original, path = FOLDER / f"{kind}.h5", tmp_path / "damaged.h5"
    content, expected = original.read_bytes(), fingerprint(open_session(original))

    def check(seed):
        path.write_bytes(mutated(content, seed))
        assert fingerprint(open_session(path)) == expected

    assert not (found := failures(check, size(15, 400), tmp_path / "damaged.log")), found
