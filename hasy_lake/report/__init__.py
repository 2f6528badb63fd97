"""One page for people, about all that a lake holds. No Spark."""
