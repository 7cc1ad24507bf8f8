"""A study as a declaration, and the one engine that runs it."""
