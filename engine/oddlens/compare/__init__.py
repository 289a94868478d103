"""Which detector suits the data: against known outliers, or against each other. See docs/compare.md."""
