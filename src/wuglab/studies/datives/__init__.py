"""Adaptation to words and to syntax in the dative alternation (van Schijndel & Linzen 2018)."""
