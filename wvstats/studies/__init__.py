"""The post's and the paper's experiments, assembled from the public API."""
