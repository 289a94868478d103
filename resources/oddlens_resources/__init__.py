"""Files that ship with Oddlens."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("mnist-sample.npz")

_SHIPPED_MANUAL = Path(__file__).resolve().with_name("manual")
MANUAL = _SHIPPED_MANUAL if _SHIPPED_MANUAL.is_dir() else _SHIPPED_MANUAL.parents[2]
"""The folder with README.md and docs: in a wheel or bundle, or else the checkout."""
