"""Bytes to values, with the line of each."""
