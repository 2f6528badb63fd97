"""Making a model: the networks and baselines, and fitting them. `models` stores and uses the result."""
