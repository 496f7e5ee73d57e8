"""Follows a test without running it, with unknown values as terms, to learn what it checks."""
