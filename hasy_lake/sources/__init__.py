"""From a source's files to its samples: scanning, merging labels in, counting and warning. It needs no Spark."""
