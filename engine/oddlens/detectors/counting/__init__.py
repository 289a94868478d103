"""Counting samples: in a column's bins, within radii, and in the cells of grids."""
