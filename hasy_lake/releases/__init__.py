"""Finished datasets, wherever they lie: pushed, compared, verified, exported and read as arrays. No Spark."""
