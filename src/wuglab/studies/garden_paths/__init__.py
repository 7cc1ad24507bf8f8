"""Garden paths that fade with exposure (van Schijndel & Linzen 2018)."""
