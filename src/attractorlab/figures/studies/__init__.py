"""The figures of the studies that go past the papers."""
