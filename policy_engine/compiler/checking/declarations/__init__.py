"""Checks declarations and statements."""
