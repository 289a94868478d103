"""Where the photo model is kept, and its download: the only use that features make of the network."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import platformdirs

import oddlens_resources
from oddlens.errors import InputError
from oddlens.files import replace_atomically
from oddlens.jobs import Job

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
SIZE = 88_249_960
MEGABYTES = round(SIZE / 1e6)
HOW_TO_DOWNLOAD = f"Download it once ({MEGABYTES} MB) with 'oddlens model download' or the window's button"
BUNDLED = Path(oddlens_resources.__file__).with_name("model")
_PATIENCE_SECONDS = 30


def download_folder() -> Path:
    return platformdirs.user_data_path("oddlens", appauthor=False) / "model"


def installed_model() -> Path | None:
    """The folder of the downloaded model, or else of one that an installer brought."""
    # Unlike Path.is_file, this does not raise where a folder is closed to the user.
    return next((f for f in (download_folder(), BUNDLED) if os.path.isfile(f / WEIGHTS)), None)  # noqa: PTH113


def download_model(job: Job) -> Path:
    """Fetch the model unless a sound copy is there already, and return its folder."""
    with job.part(1.0, "Downloading the photo model") as step:
        if (folder := installed_model()) is None or not _is_sound(folder / WEIGHTS):
            folder = download_folder()
            step.call(lambda: _fetch(folder, step))
    return folder


def _is_sound(weights: Path) -> bool:
    try:
        with weights.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == SHA256
    except OSError:
        return False


def _fetch(folder: Path, job: Job) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    with replace_atomically(folder / WEIGHTS) as temporary:
        with temporary.open("wb") as file:
            for block in _blocks():
                file.write(block)
                job.advance_to(file.tell() / SIZE)
        if not _is_sound(temporary):
            raise InputError("What arrived is not the photo model: its checksum is wrong. Try again.")


def _blocks() -> Iterator[bytes]:
    # A plain request, which carries neither the user's token nor the hub library's telemetry.
    from huggingface_hub import get_session, hf_hub_url

    address = hf_hub_url(REPOSITORY, WEIGHTS, revision=REVISION)
    try:
        with get_session().stream("GET", address, timeout=_PATIENCE_SECONDS) as response:
            if not response.is_success:
                raise ConnectionError(f"the server answered {response.status_code}")
            yield from response.iter_bytes(1 << 18)
    except Exception as error:  # The hub's HTTP library, and so its errors, differ by version.
        raise InputError(
            f"Could not download the photo model ({error}). Check the internet connection. Or fetch "
            f"{address} on another computer, and put it into {download_folder()}."
        ) from error
