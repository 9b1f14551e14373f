"""Reservoirs: node types over one driver, the readout, and selection."""
