"""A .deb and a portable archive, built on Debian or Ubuntu."""

from __future__ import annotations

import platform
import shutil
import subprocess
from pathlib import Path

from bundle import HERE, PROJECT, ROOT, VERSION, Build, freeze, fresh_folder, own_python, run, self_test
from notices import NOTICES, add_debian_notices

DEPENDS = (
    "libdbus-1-3", "libegl1", "libfontconfig1", "libgl1", "libglib2.0-0", "libstdc++6", "libx11-xcb1",
    "libxcb-randr0", "libxcb-render0", "libxcb-shape0", "libxcb-shm0", "libxcb-sync1", "libxcb-xfixes0",
    "libxkbcommon-x11-0", "libzstd1", "zlib1g",
)  # fmt: skip
"""Every desktop has these, so the package installs without a network."""
CARRIED = (
    "libbz2-1.0", "libffi8", "liblzma5", "libsqlite3-0", "libssl3", "libxcb-cursor0", "libxcb-icccm4",
    "libxcb-image0", "libxcb-keysyms1", "libxcb-render-util0", "libxcb-util1",
)  # fmt: skip
"""The packages of the system's libraries that oddlens.spec puts into the bundle."""


def make(build: Build) -> list[Path]:
    # PyInstaller would leave a missing one out with no more than a warning.
    _output("dpkg", "--status", *CARRIED)
    python, folder = own_python(build), build.frozen / "oddlens"
    freeze(build, python)
    add_debian_notices(folder / "_internal" / NOTICES, CARRIED)
    shutil.copy(ROOT / "LICENSE", folder)
    (folder / NOTICES).symlink_to(f"_internal/{NOTICES}")
    self_test(build, python, folder)
    run("chmod", "-R", "u=rwX,go=rX", folder)
    return [_deb(build, folder), _archive(build, folder)]


def _deb(build: Build, folder: Path) -> Path:
    tree = fresh_folder(build.work / "deb")

    def place(name: str) -> Path:
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        return tree / name

    run("cp", "--archive", "--link", folder, place("opt/oddlens"))
    for program in ("oddlens", "oddlens-gui"):
        place(f"usr/bin/{program}").symlink_to(f"/opt/oddlens/{program}")
    shutil.copy(HERE / "oddlens.desktop", place("usr/share/applications/oddlens.desktop"))
    icon = folder / "_internal/oddlens_resources/icon.svg"
    shutil.copy(icon, place("usr/share/icons/hicolor/scalable/apps/oddlens.svg"))
    shutil.copy(ROOT / "LICENSE", place("usr/share/doc/oddlens/copyright"))
    architecture = _output("dpkg", "--print-architecture")
    control = {
        "Package": "oddlens",
        "Version": VERSION,
        "Architecture": architecture,
        "Maintainer": "The Oddlens project",
        "Installed-Size": _output("du", "-sk", tree).split()[0],
        "Depends": ", ".join([f"libc6 (>= {platform.libc_ver()[1]})", *DEPENDS]),
        "Section": "science",
        "Priority": "optional",
        "Description": PROJECT["description"],
    }
    place("DEBIAN/control").write_text("".join(f"{name}: {value}\n" for name, value in control.items()))
    run("chmod", "-R", "u=rwX,go=rX", tree)
    deb = build.output(f"{architecture}.deb")
    run("dpkg-deb", "--root-owner-group", "-Zxz", "-z1" if build.quick else "-z6", "--build", tree, deb)
    return deb


def _archive(build: Build, folder: Path) -> Path:
    archive = build.output(f"linux-{platform.machine()}.tar.gz")
    options = ("--owner=0", "--group=0", f"--use-compress-program=gzip -{1 if build.quick else 6}")
    run("tar", "--create", "--file", archive, *options, folder.name, cwd=folder.parent)
    return archive


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()
