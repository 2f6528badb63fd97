"""Folders in which `dvc repro` works: a new one, and the demo's."""
