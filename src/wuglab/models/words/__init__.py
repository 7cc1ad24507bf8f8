"""What word-level families share: a closed vocabulary, and plain ways to run a network."""
