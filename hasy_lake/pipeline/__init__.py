"""The graph of steps, the one runner, and the one answer to whether a result is current."""
