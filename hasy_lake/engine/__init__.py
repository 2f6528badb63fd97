"""The Spark session, and plain Python run in its tasks. This package knows nothing of the pipeline's steps."""
