"""The audit: what is in a dataset, and what is wrong with it. Spark does the counting."""
