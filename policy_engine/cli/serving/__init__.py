"""The commands that serve an agent or an editor."""
