rule catalogue:
    """P_E against the number of systems."""
    input:
        [],
