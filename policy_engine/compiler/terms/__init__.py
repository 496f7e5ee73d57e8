"""The checked form of a policy: every name resolved, every conversion spelt out."""
