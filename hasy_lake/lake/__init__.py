"""Tables, their columns and manifests, where they lie, and the lock. No Spark."""
