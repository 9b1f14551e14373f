"""What normal recordings are like at one window length, and how far a window departs from it."""
