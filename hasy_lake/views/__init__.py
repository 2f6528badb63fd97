"""Ways to look at a lake or a source. None of them changes a table."""
