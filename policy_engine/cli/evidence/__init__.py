"""The commands that write and show evidence."""
