"""One function for each step of the pipeline, and for each command that looks into a lake."""
