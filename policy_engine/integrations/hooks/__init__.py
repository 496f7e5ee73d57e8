"""Answers the hook events of coding agents."""
