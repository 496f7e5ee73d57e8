"""Records, signatures and trust. The only code that writes evidence."""
