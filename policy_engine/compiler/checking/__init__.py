"""Resolves names and checks types, and gives typed terms."""
