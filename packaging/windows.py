"""A per-user installer, built on Windows, or on Linux with Wine."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path, PureWindowsPath

from bundle import HERE, PYTHON_VERSION, ROOT, VERSION, Build, Python, freeze, own_python, run, self_test
from notices import NOTICES


def make(build: Build) -> list[Path]:
    python = own_python(build) if sys.platform == "win32" else _python_under_wine(build)
    folder = build.frozen / "oddlens"
    freeze(build, python)
    shutil.copy(ROOT / "LICENSE", folder / "LICENSE.txt")
    (folder / "_internal" / NOTICES).rename(folder / NOTICES)
    self_test(build, python, folder, ".exe")

    (build.work / "removals.nsh").write_text(removals(folder), "utf-8-sig")
    installer = build.output("windows-x64-setup.exe")
    names = {"VERSION": VERSION, "WORK": build.work, "OUTPUT": installer}
    options = [f"-D{name}={value}" for name, value in names.items()]
    options.append("-XSetCompressor zlib" if build.quick else "-XSetCompressor /SOLID lzma")
    if sys.platform != "win32":
        # A 64-bit Wine runs no 32-bit installer, which is the only kind that NSIS for Windows makes.
        options.append("-XTarget amd64-unicode")
    run("makensis", "-V2", *options, HERE / "installer.nsi")
    return [installer]


def removals(folder: Path) -> str:
    """NSIS commands that remove each file of `folder` by name, and each subfolder only once it is empty."""
    lines = []
    for path in sorted(folder.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(folder))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def _python_under_wine(build: Build) -> Python:
    home, prefix = build.work / "python", build.work / "wine"
    variables = {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        # NumPy needs Microsoft's C runtime. Without the other two, Wine offers no downloads.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",
        "WINEPATH": f"Z:{PureWindowsPath(home / 'Library' / 'bin')}",
    }
    if not home.exists():
        source = ("--platform", "win-64", "--override-channels", "--channel", "conda-forge")
        run("micromamba", "create", "--quiet", "--yes", "--prefix", home, *source, f"python={PYTHON_VERSION}")
        # Micromamba lays pip out as for Linux, and Wine would take that "lib" for "Lib".
        for stray in ("lib", "bin"):
            shutil.rmtree(home / stray)
    if not prefix.exists():
        run("winecfg", "-v", "win10", cwd=build.work, **variables)
        complete_wine(prefix, home)
    site = home / "Lib" / "site-packages"
    options = ("--python", sys.executable, "--python-platform", "windows", "--target", site)
    return Python(home / "python.exe", site, home, options, ("wine",), variables)


def complete_wine(prefix: Path, home: Path) -> None:
    """Give Wine two libraries that every Windows 10 has."""
    system = prefix / "drive_c/windows/system32"
    run("cp", "--remove-destination", home / "ucrtbase.dll", system)
    # Libraries written in Rust take their random bytes from here. An older function gives the same.
    if not (random := system / "bcryptprimitives.dll").exists():
        (exports := prefix / "random.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        run("ld", "-m", "i386pep", "--shared", "--entry=0", "--output", random, exports)
