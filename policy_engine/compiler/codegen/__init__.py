"""From typed terms to Python code."""
