"""Files that ship with Oddlens."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("mnist-sample.npz")
