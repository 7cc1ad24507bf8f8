"""Published experiments, each with its materials and claims."""
