"""Faults at a chosen point. benchmarks/faults.py kills real processes at random ones."""

import errno

import pytest

from hasy_lake import load_arrays
from hasy_lake.lake.lock import sole_writer
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location
from tests.support.lakes import DATASETS, SOURCES
from tests.support.running import tree


@pytest.mark.parametrize(("file", "loaded"), [("README.md", 300), ("manifest.json", 240)])
def test_a_full_disk_at_the_commit_leaves_a_whole_version_for_every_reader(copy, monkeypatch, file, loaded):
    before, write = tree(copy.published("wide")), Location.write

    def failing(location, data):
        if location.path.endswith(f"published/wide/{file}"):
            raise OSError(errno.ENOSPC, "No space left on device", location.path)
        write(location, data)

    with monkeypatch.context() as patch:
        patch.setattr(Location, "write", failing)
        copy.configure(SOURCES | {"wide": SOURCES["wide"] | {"resplit": True}}, DATASETS)
        assert "No space left" in copy.refusal("build", "wide")
    assert len(copy.load("wide", split="train")) == loaded and len(load_arrays(copy.published("wide"))[1]) == 300

    copy.configure(SOURCES, DATASETS).build("wide")
    assert tree(copy.published("wide")) == before


def test_a_second_writer_is_refused(copy):
    with sole_writer(Lake(Location(str(copy.folder / "lake")))):
        assert "another build is writing" in copy.refusal()


def test_a_damaged_shard_is_built_again(copy, built):
    next((copy.folder / "lake/normalized/wide").glob("*/*.parquet")).write_bytes(b"?")
    copy.build("wide")
    assert tree(copy.folder / "lake/normalized") == tree(built.folder / "lake/normalized")
