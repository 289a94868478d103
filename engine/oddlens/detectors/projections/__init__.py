"""Flat maps of the rows, for the detectors that score on them and for display."""
