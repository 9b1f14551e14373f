"""What a small reservoir makes of a signal, and the distances between such fingerprints."""
