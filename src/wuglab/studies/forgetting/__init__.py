"""Whether adapting to a second genre erases the first (van Schijndel & Linzen 2018)."""
