"""How well a model's surprisal predicts people's responses."""
