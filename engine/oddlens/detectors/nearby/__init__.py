"""What the detectors that read the neighbour graph share."""
