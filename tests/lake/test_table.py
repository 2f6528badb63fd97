from pathlib import Path

import pyarrow as pa
import pytest

from hasy_lake.errors import LakeError
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.summaries import FetchSummary
from hasy_lake.lake.table import Table
from hasy_lake.storage import Location


def commit(table, *values):
    shards = [table.write(pa.table({"n": [n]}), "rows", "source") for n in values]
    table.commit(Contents(FetchSummary(files=[]), shards))
    table.sweep()
    return shards


@pytest.fixture
def table(tmp_path):
    commit(table := Table(Location(str(tmp_path)), FetchSummary), 1)
    return table


def values(table):
    snapshot = table.open()
    return [n for shard in snapshot.manifest.shards for n in snapshot.read(shard)["n"].to_pylist()]


def test_a_write_that_is_not_committed_leaves_the_old_table_and_no_litter(table, tmp_path):
    before = set(tmp_path.iterdir())
    table.write(pa.table({"n": [2]}), "more/rows", "source")
    table.sweep()
    assert values(table) == [1] and set(tmp_path.iterdir()) == before


def test_a_commit_removes_old_shards_and_spares_a_users_file(table, tmp_path):
    (tmp_path / "notes.txt").touch()
    [new] = commit(table, 2)
    assert values(table) == [2]
    assert {file.name for file in tmp_path.iterdir()} == {"manifest.json", "notes.txt", new.path}


def test_a_reader_that_a_rebuild_overtakes_is_told_so(table):
    kept, replaced = commit(table, 2, 3)
    reader = table.open()
    commit(table, 2, 4)
    assert reader.read(kept)["n"].to_pylist() == [2]
    with pytest.raises(LakeError, match="a build replaced this table"):
        reader.read(replaced)


def test_a_damaged_shard_is_named(table, tmp_path):
    [shard] = tmp_path.glob("*.parquet")
    shard.write_bytes(shard.read_bytes().replace(b"PAR1", b"PAR2", 1))
    with pytest.raises(LakeError, match="damaged") as error:
        values(table)
    assert error.value.file == str(shard)


def test_a_newer_format_is_refused_and_left_alone(table, tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(LakeError, match="format version 99"):
        table.sweep()
    assert len(list(tmp_path.glob("*.parquet"))) == 1


def test_the_exported_schemas_are_those_of_the_code():
    folder = Path(__file__).parents[2] / "schemas" / f"v{schemas.FORMAT_VERSION}"
    exported = {file.stem: file.read_text() for file in folder.iterdir()}
    assert exported == {name: schemas.as_text(schema) for name, schema in schemas.ALL.items()}
