"""Which records a check sees, and what each counts for."""
