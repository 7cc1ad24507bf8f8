"""Crossed factors and marked regions: the commonest experiment, with no Python."""
