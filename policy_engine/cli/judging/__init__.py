"""The commands that judge a project."""
