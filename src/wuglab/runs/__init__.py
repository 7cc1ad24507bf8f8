"""Runs: their plans, units of work, folders and records."""
