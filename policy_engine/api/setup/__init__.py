"""Setting a repository up, and examining its set-up."""
