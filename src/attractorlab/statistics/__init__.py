"""Random streams, and intervals from resampling."""
