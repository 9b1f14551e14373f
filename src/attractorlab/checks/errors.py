"""The error that users can act on."""


class InputError(ValueError):
    """Bad input. The message names the file, key or argument, and the cause.

    The command line and the workflow print it without a traceback.
    """


class DivergenceError(InputError):
    """A signal or a reservoir ran off to infinity. An experiment records it and goes on."""
