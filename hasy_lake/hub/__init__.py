"""A published dataset as its readers meet it."""
