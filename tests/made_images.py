"""Small folders and zips of images."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

GREY = np.linspace(0, 255, 20 * 24).reshape(20, 24).astype(np.uint8)


def write(folder, files):
    """Each file's content is pixels, text or bytes."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(folder / name)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(folder):
    """With the folder itself as the one entry at the top."""
    return Path(shutil.make_archive(folder, "zip", folder.parent, folder.name))


def said(dataset, words):
    return any(words in notice for notice in dataset.notices)
