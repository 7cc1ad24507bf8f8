"""Word-level LSTMs, in the layout of PyTorch's word-language-model example."""

WEIGHTS_FILE, VOCABULARY_FILE = "model.pt", "vocabulary.txt"  # in a model's folder
