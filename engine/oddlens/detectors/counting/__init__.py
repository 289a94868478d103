"""Counting the rows around a row: within radii, in grid cells, and by votes."""
