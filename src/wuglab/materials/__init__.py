"""Stimulus tables, treebanks, suites and outside data. Knows no model."""
