"""Figures of users' recordings."""
