"""The Python of each pack, which only that pack can call. It extracts facts, and decides nothing."""
