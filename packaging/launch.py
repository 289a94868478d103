"""Where both programs of a bundle start."""

import os
import sys
from pathlib import Path

if sys.platform == "linux":
    # A browser or file manager that we open must not load the bundle's libraries.
    os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")

if Path(sys.executable).stem.lower() == "oddlens":
    from oddlens.cli import main as command

    command()
else:
    from oddlens_gui.app import main as window

    sys.exit(window())
