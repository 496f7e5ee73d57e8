"""Starting a project's checks, and collecting their results."""
