"""One page for people, and the story of one row. No Spark."""
