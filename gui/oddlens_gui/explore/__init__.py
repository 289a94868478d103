"""The tabs and plots of the Map page."""
