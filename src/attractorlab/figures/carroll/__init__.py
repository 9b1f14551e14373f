"""The figures of Carroll 2018, under their numbers there."""
