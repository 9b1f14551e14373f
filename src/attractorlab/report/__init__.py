"""The report: one page that holds every result."""
