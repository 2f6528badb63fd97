"""The answers that `hasy-lake browse` shows. They need no Spark, and none of them writes to the lake."""
