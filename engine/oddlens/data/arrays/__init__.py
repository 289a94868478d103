"""Reading NumPy, HDF5 and IDX files. See docs/inputs.md."""
