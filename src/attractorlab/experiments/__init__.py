"""Any measure over any config keys: the points, their batches, and the grid of results."""
