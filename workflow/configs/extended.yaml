# The studies that go past the papers, on top of their results.
studies:
  identifier: true
  searches: true
  robustness: true
