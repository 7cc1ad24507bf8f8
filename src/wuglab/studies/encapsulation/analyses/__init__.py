"""One module for each question that the report answers."""
