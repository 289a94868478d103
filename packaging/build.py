"""Builds the installers of one system into dist/. See docs/installers.md."""

import argparse
import platform
import subprocess
import sys

import linux
import macos
import windows
from bundle import DIST, PYTHON_VERSION, ROOT, Build

SYSTEMS = {
    "linux": (linux.make, ("linux",)),
    "windows": (windows.make, ("win32", "linux")),
    "macos": (macos.make, ("darwin",)),
}
"""For each system, its recipe and where that runs."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("--with-model", action="store_true", help="include the photo model")
    parser.add_argument("--quick", action="store_true", help="compress less, for trying a change")
    chosen = parser.parse_args()
    make, hosts = SYSTEMS[chosen.system]
    if sys.platform not in hosts:
        parser.error(f"the installer for {chosen.system} cannot be built on {platform.system()}")
    if not platform.python_version().startswith(f"{PYTHON_VERSION}."):
        parser.error(f"run this with Python {PYTHON_VERSION}, which the pinned versions are for")

    build = Build(ROOT / "build" / chosen.system, chosen.with_model, chosen.quick)
    for folder in (build.work, DIST):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        made = make(build)
    except (subprocess.CalledProcessError, FileNotFoundError) as error:
        sys.exit(f"The build failed: {error}")
    for path in made:
        print(f"Built {path} ({path.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
