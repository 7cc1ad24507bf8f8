"""Loading, scoring, attention and weight updates: the only package that touches torch."""
