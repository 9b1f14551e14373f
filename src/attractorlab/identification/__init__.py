"""Telling signals apart (Carroll 2018)."""
