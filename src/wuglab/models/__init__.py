"""What every family of models shares, and a folder for each. Only this package touches torch."""
