rule recordings:
    """The model of your own recordings, and its accuracy."""
    input:
        [],
