"""The SQL that users write: queries, which an engine runs, and conditions, which this package evaluates.

A condition decides which rows are published, and the engines differ in hundreds of small ways. So neither engine
evaluates one. Its meaning here is the one that Apache Spark 4 gives it.
"""
