rule li_nara:
    """All that reproduces Li & Nara 2007."""
    input:
        [],
