"""Tools for those who write policies. Each takes the host's Registry."""
