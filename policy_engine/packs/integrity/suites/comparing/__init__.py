"""Says which tests and assertions after a change correspond to which before it."""
