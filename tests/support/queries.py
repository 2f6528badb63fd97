"""Checks of queries that are made on both engines."""

import shutil
from pathlib import Path

import pytest

import hasy_lake
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location

# Each query over the `flawed` lake, with the last value of its first row.
READS = {
    "-- don't count leaks\nselect count(*) from mine": 306,
    "/* insert into /* a */ b */ SELECT count(Mine.id) FROM/**/MINE -- it's all\n;": 306,
    "with A as (table `Mine`) select count(*) from a join RAW_A using (id)": 305,
    "with mine as (select * from mine limit 2) select count(*) from mine": 2,
    "select /*+ coalesce(1) */ id from range(9) order by id desc": 8,
    "select sum(lock) + 10L from (select 1 as lock from mine)": 316,
    "select count(*) from mine lateral view explode(array(1, 2)) t as n": 612,
    "select 'O''Neil; drop table' || \"\\\\\"": "O'Neil; drop table\\",
}


def assert_no_partial_count(built, folder, spark):
    """It works on a copy of the lake `built`, which it puts in `folder`."""
    shutil.copytree(built / "lake/published/mine", folder / "published/mine")
    lake, count = hasy_lake.open_lake(folder, spark=spark), "select count(*) from mine"
    held = [lake.table("mine").groupBy().count(), lake.sql(count)]
    assert [rows.collect()[0][0] for rows in held] == [306, 306]

    held = [lake.table("mine"), lake.sql("select id from mine")]
    shard = Path(lake.files("mine")[-1])
    shard.rename(folder / "aside")
    for rows in held:
        with pytest.raises(Exception, match=r"shard of the table is missing|File does not exist"):
            rows.count()
    with pytest.raises(hasy_lake.LakeError, match="shard of the table is missing"):
        lake.sql(count)
    assert lake.sql("show tables").count() == 1
    (folder / "aside").rename(shard)

    # The old version keeps all its files, so only the manifest shows that there is a new one.
    table = Lake(Location(str(folder))).published("mine")
    old = table.open()
    table.commit(Contents(old.summary, old.manifest.shards[:1]))
    assert lake.sql(count).collect()[0][0] == spark.sql(count).collect()[0][0] == old.manifest.shards[0].rows < 306
    for rows in held:
        with pytest.raises(Exception, match="a build has replaced the table"):
            rows.count()


def assert_files_and_session_tables_are_read(built, folder, spark):
    lake = hasy_lake.open_lake(built / "lake", spark=spark)
    shard = lake.files("raw_a")[0]
    joined = lake.sql(f"select 1 from raw_a join parquet.`{shard}` mine using (id)")
    assert joined.count() == spark.read.parquet(shard).count() > 0
    (folder / "Own.csv").write_text("1,2\n3,4\n5,6\n")
    assert lake.sql(f"select * from csv.`{folder}/Own.csv`").count() == spark.read.csv(f"{folder}/Own.csv").count()

    # The session's table has the name of one of the lake's, and each must keep its own rows.
    spark.range(2).createOrReplaceGlobalTempView("mine")
    assert lake.sql("select 1 from mine cross join global_temp.mine theirs").count() == 612
    assert [row[0] for row in lake.sql("describe global_temp.mine").collect()] == ["id"]
    spark.catalog.dropGlobalTempView("mine")
    with pytest.raises(hasy_lake.LakeError, match="no table"):
        lake.sql("select * from global_temp.mine")


def assert_alike_in_own_session(built, folder):
    """The caller's session is one that passes over missing files."""
    from pyspark.sql import SparkSession

    spark = SparkSession.active().newSession()
    spark.conf.set("spark.sql.files.ignoreMissingFiles", True)
    lake = hasy_lake.open_lake(built / "lake", spark=spark)
    rows = lake.sql("select label_name, image from mine")
    assert rows.sparkSession is spark and len(rows.collect()) == 306 and spark.range(3).count() == 3
    assert {query: lake.sql(query).collect()[0][-1] for query in READS} == READS
    for query in ("show tables", "describe MINE", "explain table mine", "desc select 1"):
        assert lake.sql(query).count()
    assert_files_and_session_tables_are_read(built, folder, spark)
    assert_no_partial_count(built, folder, spark)
