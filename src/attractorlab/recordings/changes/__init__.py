"""Finding and describing changes in a signal's dynamics."""
