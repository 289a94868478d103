"""k-means, and the models of a cluster's shape."""
