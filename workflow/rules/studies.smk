rule studies:
    """The studies that are switched on."""
    input:
        [],
