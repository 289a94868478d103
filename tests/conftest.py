import os
import shutil
from pathlib import Path

import platformdirs
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def recovery_folder(tmp_path_factory, monkeypatch):
    """In place of the user's own, also for child processes."""
    folder = tmp_path_factory.mktemp("recovery")
    monkeypatch.setenv("ODDLENS_RECOVERY", str(folder))
    return folder


# Compiled kernels stay in the real cache, or every run would compile them again.
os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir("oddlens", appauthor=False))
USER_FOLDERS = ("XDG_DATA_HOME", "XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")


@pytest.fixture(autouse=True, scope="session")
def home(tmp_path_factory):
    """Keeps the tests, and the programs that they start, away from the user's model and cache."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in USER_FOLDERS:
            patch.setenv(name, str(folder))
        patch.setattr("oddlens.features.neural.store.BUNDLED", folder / "bundled")
        yield folder


@pytest.fixture
def saved_table(tmp_path):
    """A copy of a small session with scores, a study and decisions."""
    return shutil.copyfile(Path(__file__).parent / "sessions/format-1/table.h5", tmp_path / "session.h5")


@pytest.fixture
def model_home(monkeypatch, tmp_path_factory):
    """A model folder and an embedding cache for one test alone."""
    folder = tmp_path_factory.mktemp("model-home")
    for name in USER_FOLDERS:
        monkeypatch.setenv(name, str(folder))
    return folder
