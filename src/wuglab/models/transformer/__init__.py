"""Causal and masked models from the transformers library. It takes any unclaimed name."""
