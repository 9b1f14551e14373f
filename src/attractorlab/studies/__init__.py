"""Studies that go past the papers, built from their stages."""
