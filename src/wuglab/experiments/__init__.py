"""Designs that run on the user's own materials."""
