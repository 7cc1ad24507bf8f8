"""A torch module of the user's own, handed to `wuglab.load` with its vocabulary."""
