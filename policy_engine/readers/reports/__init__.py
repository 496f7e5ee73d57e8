"""The reports that test runners and analysers write."""
