"""The experiments of Li & Nara (2007), on an ensemble of networks."""
