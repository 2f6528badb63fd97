"""Finished datasets, wherever they lie: pushing, comparing, exporting and loading them. Nothing here needs Spark."""
