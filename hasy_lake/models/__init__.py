"""Saved models, and using them: opening, predicting, scoring and sharing. Nothing here trains one."""
