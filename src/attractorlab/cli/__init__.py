"""The attractorlab command."""
