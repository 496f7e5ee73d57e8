"""What a `from` can call. Readers turn a project's files into plain values, and never write."""
