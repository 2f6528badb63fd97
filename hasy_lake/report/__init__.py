"""The report, one page for people about all that a lake holds. Nothing here needs Spark."""
