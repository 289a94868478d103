"""One module for each family of detectors. The registry reads the `FAMILY` of each."""
