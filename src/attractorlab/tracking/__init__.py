"""Tracking a target by switching between memory and chaos (Li & Nara 2007)."""
