"""The Spark session, and plain Python run in its tasks. It knows no step."""
