"""Formulas, mixed models, corrections and resampling."""
