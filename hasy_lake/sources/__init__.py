"""From a source's files to its samples, without Spark.

`layouts` chooses the reader, and `scan` hands it each file that `skipping` lets through. `assemble` joins the records
into samples with the help of `merging`. `counts` sums up the result, and `warnings` says what looks wrong in it.
"""
