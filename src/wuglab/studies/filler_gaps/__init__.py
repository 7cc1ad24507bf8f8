"""Filler-gap dependencies and their constraints (Bhattacharya & van Schijndel 2020)."""
