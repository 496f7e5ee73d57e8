"""Keys, envelopes, seals, and who is trusted."""
