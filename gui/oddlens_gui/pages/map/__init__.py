"""The Map page: the data from several sides, a tab for each."""
