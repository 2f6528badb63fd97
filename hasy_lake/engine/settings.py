"""Settings that hasy-lake needs in a Spark session, which may belong to the caller."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

NO_BLIND_BROADCAST = {
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.adaptive.autoBroadcastJoinThreshold": "2m",
}
"""These let Spark broadcast a table only once it has seen that the table is small.

Tasks make our tables from a short list of shards, so Spark may take a table for a few bytes, and would then send all of
it through the driver.
"""


@contextmanager
def overriding(spark: "SparkSession", settings: Mapping[str, str]) -> Iterator[None]:
    """Give the session these settings for the length of the block, and then put back what it had."""
    earlier = {key: spark.conf.get(key, None) for key in settings}
    try:
        for key, value in settings.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, had in earlier.items():
            if had is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, had)
