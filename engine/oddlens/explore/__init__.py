"""The numbers behind the Map page: maps, histograms, box plots, correlations and hubs."""
