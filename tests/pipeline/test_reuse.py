"""What a build takes from the build before it, and what it must not take. `test_history` covers runs of edits."""

import os
import random
import shutil

import numpy as np
import pytest

from hasy_lake.errors import LakeError
from hasy_lake.pipeline import hashing
from hasy_lake.pipeline.boundaries import runs_of
from hasy_lake.pipeline.files import Files
from hasy_lake.storage import Location
from tests.support.batches import in_batches, shards_in
from tests.support.files import encoded, noise, put, zipped
from tests.support.running import own, tree

SOURCE = own("batches", labels={"folders": -1}, top_folders=0)


def week(number, names=("a/0.png", "a/1.png", "b/0.png", "b/1.png")):
    return {f"batches/week-{number}.zip": zipped(dict(zip(names, map(encoded, noise(9, seed=number)), strict=False)))}


def equals_a_cold_build(bench):
    shutil.rmtree(cold := bench.folder / "cold", ignore_errors=True)
    bench.build("--lake", cold)
    layers = ("raw", "normalized", "splits", "published", "stamps")
    return all(tree(bench.folder / "lake" / layer) == tree(cold / layer) for layer in layers)


def test_a_new_item_changes_only_the_runs_next_to_it():
    draw = random.Random(0)
    weights = {f"{number:04d}": draw.randint(1, 30) for number in range(0, 2000, 2)}
    before = runs_of(weights, 100)
    assert [name for run in before.values() for name in run] == list(weights)
    assert max(sum(map(weights.get, run)) for run in before.values()) <= 100 and len(before) < 400
    for number in draw.sample(range(1, 2000, 2), 30):
        after = runs_of(dict(sorted((weights | {f"{number:04d}": 20}).items())), 100)
        assert 1 <= sum(run != before.get(name) for name, run in after.items()) <= 5


def test_an_archive_with_a_new_writer_leaves_the_other_batches_shards_as_they_are(bench, monkeypatch):
    in_batches(monkeypatch, batch_bytes=5000)
    source = own("batches", labels={"pattern": r"(?P<writer>\w+)_(?P<label>\d)"}, private=False, top_folders=0)
    datasets = {"mine": {"sources": ["a"], "keep": ["original"]}}
    for number, writer in ((1, "bob"), (3, "cat")):
        put(bench.folder, week(number, [f"{writer}_{digit}.png" for digit in range(4)]))
    bench.configure({"a": source}, datasets, split={"stable": True, "test_share": 0.5}).build()
    tables = [bench.folder / "lake" / name for name in ("raw/a", "normalized/mine", "splits/mine", "published/mine")]
    before = list(map(shards_in, tables))

    put(bench.folder, week(2, [f"amy_{digit}.png" for digit in range(4)]) | {"batches/empty.zip": zipped({})})
    bench.build()
    assert all(shards < shards_in(table) for table, shards in zip(tables, before, strict=True))
    for table in tables:
        damaged = min(table.rglob("*.parquet"))
        damaged.write_bytes(damaged.read_bytes()[::-1])
    bench.build()
    assert equals_a_cold_build(bench)


def test_a_name_that_two_batches_have_is_refused_although_one_of_them_is_reused(bench, monkeypatch):
    in_batches(monkeypatch, batch_bytes=1500)
    put(bench.folder, week(1) | week(2))
    bench.configure({"a": SOURCE}).build()
    put(bench.folder, {"batches/week-1/a/1.png": encoded(noise(1)[0])})
    assert "it is there twice" in bench.refusal()

    (bench.folder / "batches/week-1/a/1.png").rename(bench.folder / "batches/week-1/a/2.png")
    assert "so it is read whole" in bench.build() and len(bench.rows()) == 9


def test_other_code_reuses_nothing_and_publishes_the_same_bytes(bench, monkeypatch):
    in_batches(monkeypatch, batch_bytes=5000)
    put(bench.folder, week(1) | week(2))
    bench.configure({"a": SOURCE}, split={"stable": True}).build()
    shards, published = shards_in(bench.folder / "lake"), tree(bench.published())
    monkeypatch.setattr("hasy_lake.pipeline.freshness.code_of", lambda *_, **__: ("other", {}))
    bench.build()
    assert not shards & shards_in(bench.folder / "lake") and tree(bench.published()) == published


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A function that lists three files anew, as each command does, with the names that it has hashed."""
    monkeypatch.setattr("hasy_lake.pipeline.files.REMEMBERED_BYTES", 0)
    put(tmp_path, {"data/a": "one", "data/b": "two", "data/c": "six"})
    hashed, sha256 = [], Location.sha256
    monkeypatch.setattr(Location, "sha256", lambda file: hashed.append(file.name) or sha256(file))

    def listed():
        hashed.clear()
        return Files(Location(str(tmp_path / "data")), "", memory=tmp_path / "hashes/data.json"), hashed

    return listed


def test_only_a_file_that_was_written_is_hashed_again_even_if_its_time_is_set_back(tmp_path, files, monkeypatch):
    monkeypatch.setattr("hasy_lake.pipeline.files.SETTLING_SECONDS", -1)
    digest = files()[0].digest()
    again, hashed = files()
    again.require_unchanged()
    assert again.digest() == digest and not hashed

    before = (edited := tmp_path / "data/b").stat()
    while edited.stat().st_ctime_ns == before.st_ctime_ns:
        edited.write_text("ten")
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    again, hashed = files()
    assert again.digest() != digest and hashed == ["b"]
    (tmp_path / "hashes/data.json").write_text('{"a": ')
    assert files()[0].digest() == again.digest()


def test_a_file_that_is_written_twice_within_a_tick_of_the_clock_is_noticed(tmp_path, files, monkeypatch):
    now = (tmp_path / "data/a").stat().st_ctime_ns
    monkeypatch.setattr("hasy_lake.storage._marker_on_disk", lambda _: (now, now, 0, 0))
    monkeypatch.setattr("hasy_lake.pipeline.files.SETTLING_SECONDS", 3600)
    first = files()[0]
    digest = first.digest()
    (tmp_path / "data/b").write_text("ten")
    assert files()[0].digest() != digest
    with pytest.raises(LakeError, match="changed while it was being read"):
        first.require_unchanged()


def test_tasks_hash_a_large_source_in_place_of_the_driver(spark, files, monkeypatch):
    digest = files()[0].digest()
    monkeypatch.setattr(hashing, "TASK_BYTES", 1)
    monkeypatch.setattr(hashing, "recall", lambda _: {})
    again, hashed = files()
    again.hash_in_tasks(lambda: spark)
    assert again.digest() == digest and not hashed


def test_a_warning_counts_the_rows_of_every_batch_however_unequal_they_are(bench, monkeypatch):
    light = np.zeros((28, 28), np.uint8)
    light[4:24, 12:16] = 255
    for name, count, image in (("week-1", 100, light), ("week-2", 499, ~light)):
        put(bench.folder, {f"batches/{name}.zip": zipped({f"{n % 2}/{n}.png": encoded(image) for n in range(count)})})
    in_batches(monkeypatch, batch_bytes=(bench.folder / "batches/week-2.zip").stat().st_size + 1000)
    assert "499 of 599 images have dark ink" in bench.configure({"a": SOURCE}).build()
    assert len({shard["batch"] for shard in bench.manifest("raw/a")["shards"]}) == 2
