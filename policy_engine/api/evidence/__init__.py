"""Keys, records and seals."""
