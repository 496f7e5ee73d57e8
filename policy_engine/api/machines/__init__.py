"""Runs of a machine: in a harness's memory, or kept in the ledger."""
