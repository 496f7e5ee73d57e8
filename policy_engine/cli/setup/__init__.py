"""The commands that set a repository up."""
