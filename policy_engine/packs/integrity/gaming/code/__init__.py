"""The statements, comments and special cases that a change brings to source files."""
