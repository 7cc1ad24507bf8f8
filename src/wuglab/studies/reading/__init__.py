"""Adaptation, perplexity and reading times (van Schijndel & Linzen 2018)."""
