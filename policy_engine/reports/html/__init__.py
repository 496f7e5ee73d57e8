"""The verdict as one page."""
