"""A lake's tables: their columns and manifests, where they lie, and the writer's lock. Nothing here needs Spark."""
