"""The pipeline: fetch, ingest, normalize, split, publish."""
