"""Runs a policy's tests, and measures how much they would catch."""
