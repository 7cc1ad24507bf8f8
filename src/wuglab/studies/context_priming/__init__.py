"""Structural priming by the sentence before (Sinclair et al. 2022)."""
