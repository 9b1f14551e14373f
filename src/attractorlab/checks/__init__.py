"""Checking what users pass in, and the error that says what is wrong."""
