"""The Samples page: the rankings, and the review."""
