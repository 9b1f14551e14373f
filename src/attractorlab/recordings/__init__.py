"""Users' own recordings: reading, classifying, and finding changes."""
