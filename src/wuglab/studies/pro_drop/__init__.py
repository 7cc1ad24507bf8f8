"""Does pro-drop hide implicit causality? Davis & van Schijndel (2021), with fine-tuning."""
