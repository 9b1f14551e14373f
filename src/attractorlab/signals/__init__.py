"""Signals from flows, and their statistics."""
