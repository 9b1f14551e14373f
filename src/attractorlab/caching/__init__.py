"""Keys, receipts and code hashes, and netCDF in and out."""
