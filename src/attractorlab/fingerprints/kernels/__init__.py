"""The compiled loops behind fingerprints."""
