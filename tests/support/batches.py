"""Building tiny sources as large ones are built: in batches, whose shards a later build reuses."""


def in_batches(monkeypatch, batch_bytes):
    """Have even a tiny source read in batches of this size, each of which is published in shards of its own."""
    monkeypatch.setattr("hasy_lake.steps.ingest.batches.SMALL_SOURCE_BYTES", 0)
    monkeypatch.setattr("hasy_lake.steps.ingest.batches.SHARD_INPUT_BYTES", batch_bytes)
    monkeypatch.setattr("hasy_lake.steps.publish.groups.GROUP_PIXELS", 1)


def shards_in(table):
    """Each shard with the time at which it was written, which tells a reused shard from one that was made again."""
    return {(file, file.stat().st_ctime_ns) for file in table.rglob("*.parquet")}
