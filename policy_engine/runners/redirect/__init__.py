"""A folder for the `PYTHONPATH` of a run in a copy."""
