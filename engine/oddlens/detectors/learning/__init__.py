"""Forests, networks, kernel boundaries and classifiers."""
