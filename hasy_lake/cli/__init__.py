"""Arguments, progress and error display. No logic."""
