"""Training a word-level model from nothing on the user's corpus."""
