"""Computes a policy's values, and collects what its statements find."""
