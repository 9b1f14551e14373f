"""The papers' claims, judged from finished results."""
