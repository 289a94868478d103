"""The Compare page: which detector suits the data."""
