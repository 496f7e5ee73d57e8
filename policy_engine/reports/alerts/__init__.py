"""Findings and diagnostics as a code host shows them."""
