rule identifier_study:
    """A better identifier beside the paper's methods, if that study is on."""
    input:
        [],
