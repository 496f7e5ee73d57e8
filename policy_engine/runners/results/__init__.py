"""Asks a test runner for the outcome of each test, with the user's command unchanged."""
