"""A file for each family of runners, behind the interface in `family.py`."""
