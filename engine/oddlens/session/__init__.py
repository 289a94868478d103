"""An analysis in one HDF5 file. See docs/session-format.md."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from oddlens.analysis import Analysis
from oddlens.data.arrays.hdf5 import SESSION_MARK, checked_datasets, is_session, open_hdf5
from oddlens.data.arrays.hdf5_writing import create_hdf5
from oddlens.errors import InputError
from oddlens.files import refuse_source, replace_atomically
from oddlens.jobs import Job
from oddlens.review.carry import Identity, carry_over
from oddlens.session.consistency import check_consistency
from oddlens.session.manifest import describe, rebuild
from oddlens.session.recovery import SavedSession, claim_abandoned
from oddlens.session.storage import read_arrays, write_arrays

__all__ = ["FORMAT", "RECOVERED", "is_session", "open_session", "save_session"]

FORMAT = 1
RECOVERED = "The decisions include those recovered from a window that ended without saving."
_MANIFEST = "manifest"


def save_session(
    analysis: Analysis, path: str | Path, job: Job | None = None, *, replacing: SavedSession | None = None
) -> SavedSession:
    """With `replacing`, refuse to overwrite a file that is no longer that one."""
    refuse_source(path, analysis.dataset, analysis.settings)
    manifest, arrays = describe(analysis)
    arrays[_MANIFEST] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    # In this order, so that a save that raises `Cancelled` has replaced nothing.
    with replace_atomically(path) as temporary, (job or Job()).part(1.0, "Saving") as step:
        # From this version on, HDF5 checksums its own structures.
        with create_hdf5(temporary, libver=("v110", "v110")) as file:
            file.attrs[SESSION_MARK] = FORMAT
            write_arrays(file, arrays, step)
        if replacing is not None and replacing.path.exists() and SavedSession.at(path) != replacing:
            raise InputError(
                f"{path} was changed by another window or program after it was opened here. "
                "To keep both versions, save the session under another name."
            )
        written = SavedSession.at(temporary)
    return replace(written, path=Path(path).expanduser().resolve())


def open_session(path: str | Path, job: Job | None = None, *, recover: bool = True) -> Analysis:
    """With `recover`, it includes the decisions of a window that died before it could save them."""
    path = Path(path).expanduser()
    with (job or Job()).part(1.0, "Opening") as step, open_hdf5(path) as file:
        version = file.attrs.get(SESSION_MARK)
        if not isinstance(version, np.integer):
            raise InputError(f"{path} is not an Oddlens session.")
        if version > FORMAT:
            raise InputError(f"{path} was saved by a newer Oddlens (format {version}). Update to open it.")
        arrays = read_arrays(checked_datasets(file, path), path, step)
        try:
            analysis = rebuild(json.loads(arrays[_MANIFEST].tobytes()), arrays)
            check_consistency(analysis)
        except (TypeError, IndexError, InputError) as error:
            raise ValueError(error) from error
    return _with_recovered(analysis, path) if recover else analysis


def _with_recovered(analysis: Analysis, path: Path) -> Analysis:
    if (work := claim_abandoned(SavedSession.at(path))) is None:
        return analysis
    work.recovery.release()
    decisions, lost = carry_over(work.decisions, work.subject.identity, Identity.of(analysis.dataset))
    if lost:
        return analysis
    notices = tuple(dict.fromkeys((*analysis.scoring_notices, RECOVERED)))
    return replace(analysis, decisions=decisions, scoring_notices=notices)
