rule targets:
    """The chases of your own targets."""
    input:
        [],
