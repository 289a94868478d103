"""An .app in a .dmg, for the processor of the Mac that builds it."""

from __future__ import annotations

import platform
import shutil
from pathlib import Path

from bundle import ROOT, Build, freeze, fresh_folder, own_python, run, self_test
from notices import NOTICES


def make(build: Build) -> list[Path]:
    python = own_python(build)
    freeze(build, python)
    volume = fresh_folder(build.work / "volume")
    app = (build.frozen / "Oddlens.app").rename(volume / "Oddlens.app")
    self_test(build, python, app / "Contents" / "MacOS")
    (volume / "Applications").symlink_to("/Applications")
    for text in (ROOT / "LICENSE", app / "Contents" / "Resources" / NOTICES):
        shutil.copy(text, volume)
    image = build.output(f"macos-{platform.machine()}.dmg")
    options = ("-volname", "Oddlens", "-fs", "HFS+", "-format", "UDZO" if build.quick else "ULMO", "-ov")
    run("hdiutil", "create", "-srcfolder", volume, *options, image)
    return [image]
