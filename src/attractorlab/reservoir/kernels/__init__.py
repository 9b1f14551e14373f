"""The compiled loops that drive a reservoir and fit its readout."""
