"""What every installer starts from: a tested folder that holds Python, the libraries and both programs."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tomllib
import venv
from dataclasses import dataclass, field
from pathlib import Path

from notices import NOTICES, write_notices

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
VERSION: str = PROJECT["version"]
PYTHON_VERSION = "3.11"
CONSTRAINTS = HERE / "constraints.txt"
DIST = ROOT / "dist"
_FETCH_MODEL = """
import shutil, sys
from oddlens.features.neural.store import WEIGHTS, download_model
from oddlens.jobs import Job
shutil.copy(download_model(Job()) / WEIGHTS, sys.argv[1])
"""


@dataclass(frozen=True)
class Build:
    work: Path
    """Kept between builds, so that the libraries are installed once."""
    with_model: bool
    quick: bool

    @property
    def frozen(self) -> Path:
        return self.work / "frozen"

    def output(self, ending: str) -> Path:
        return DIST / f"oddlens-{VERSION}{'-with-model' * self.with_model}-{ending}"


@dataclass(frozen=True)
class Python:
    """The interpreter that goes into the bundle."""

    program: Path
    site: Path
    home: Path
    install_options: tuple[str | Path, ...]
    """How uv installs into it."""
    runner: tuple[str, ...] = ()
    """What starts its programs, if this system cannot."""
    variables: dict[str, str] = field(default_factory=dict)

    def start(self, *command: str | Path, cwd: Path, **variables: str) -> None:
        # Through pipes, since Python cannot start under Wine if its output is a file.
        environment = os.environ | self.variables | variables
        done = subprocess.run(
            [*self.runner, *command], cwd=cwd, env=environment, input=b"", capture_output=True
        )
        sys.stdout.buffer.write(done.stdout + done.stderr)
        sys.stdout.flush()
        done.check_returncode()


def run(*command: str | Path, cwd: Path | None = None, **variables: str) -> None:
    subprocess.run(command, cwd=cwd, env=os.environ | variables, check=True)


def fresh_folder(path: Path) -> Path:
    if path.exists():
        shutil.rmtree(path)
    path.mkdir(parents=True)
    return path


def own_python(build: Build) -> Python:
    """A virtual environment of the Python that runs this script."""
    folder = build.work / "environment"
    program = _program(folder, "python")
    if not program.exists():
        venv.create(folder, symlinks=os.name != "nt")
    site = folder / ("Lib" if os.name == "nt" else f"lib/python{PYTHON_VERSION}") / "site-packages"
    return Python(program, site, Path(sys.base_prefix), ("--python", program))


def freeze(build: Build, python: Python) -> None:
    """Fill `build.frozen`."""
    wanted = ("--constraint", CONSTRAINTS.name, "--reinstall-package", "oddlens", "..", "pyinstaller")
    # uv splits the path of a constraints file at spaces, so it gets none.
    run(_uv(build), "pip", "install", "--quiet", *python.install_options, *wanted, cwd=HERE)
    extras = fresh_folder(build.work / "extras")
    write_notices(extras / NOTICES, python.site, python.home)
    if build.with_model:
        model = fresh_folder(extras / "oddlens_resources" / "model").relative_to(build.work)
        python.start(python.program, "-c", _FETCH_MODEL, model, cwd=build.work)
    spec = os.path.relpath(HERE / "oddlens.spec", build.work)
    options = ("--noconfirm", "--clean", "--log-level=WARN", "--distpath=frozen", "--workpath=pyinstaller")
    python.start(python.program, "-m", "PyInstaller", *options, spec, cwd=build.work)


def self_test(build: Build, python: Python, programs: Path, suffix: str = "") -> None:
    python.start(programs / f"oddlens{suffix}", "--help", cwd=build.work)
    window = (programs / f"oddlens-gui{suffix}", "--self-test", "-platform", "offscreen")
    python.start(*window, cwd=fresh_folder(build.work / "self-test"), NUMBA_CACHE_DIR="kernels")


def _uv(build: Build) -> Path:
    folder = build.work / "tools"
    if not (uv := _program(folder, "uv")).exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        run(_program(folder, "python"), "-m", "pip", "install", "--quiet", "--constraint", CONSTRAINTS, "uv")
    return uv


def _program(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name
