"""Stepping a machine, and replaying recorded steps."""
