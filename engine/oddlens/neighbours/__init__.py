"""Exact neighbour search, and the neighbour graph."""
