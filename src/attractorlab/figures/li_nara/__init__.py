"""The figures of Li & Nara (2007), and of the studies that go past it."""
