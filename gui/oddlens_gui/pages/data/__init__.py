"""The Data page: what was opened."""
