import csv
from collections import Counter

import pandas as pd
import pytest
from filelock import FileLock

import hasy_lake
from tests.support.flawed import MARKUP
from tests.support.queries import (
    READS,
    assert_alike_in_own_session,
    assert_files_and_session_tables_are_read,
    assert_no_partial_count,
)
from tests.support.running import shell, tree

COUNT = "select split, label_name, count(*) from mine group by 1, 2"


def counted(rows):
    return {(split, name): count for split, name, count in rows}


def expected(flawed):
    return Counter((row["split"], row["name"]) for row in flawed.rows().values())


def test_a_dataset_has_each_image_once_and_reading_takes_no_lock(flawed):
    lake = hasy_lake.open_lake(flawed.folder / "lake")
    with FileLock(flawed.folder / "lake/.work/lock"):
        assert counted(lake.sql(COUNT).collect()) == expected(flawed)
    assert len(pd.read_parquet(lake.files("mine"))) == lake.table("mine").count() == 306
    with pytest.raises(hasy_lake.LakeError, match="only read"):
        lake.build()


def test_every_table_joins_on_id(flawed):
    lake = hasy_lake.open_lake(flawed.folder / "params.yaml")
    joined = {name: lake.sql(f"select 1 from {name} join mine m using (id)").count() for name in lake.tables()}
    assert (joined["raw_a"], joined["duplicates_mine"], joined["predictions_mine_knn_3"]) == (305, 6, 62)
    assert joined["rejects_a"] == 0 and joined["near_duplicates_mine"] >= 2 and joined["map_mine_sum"] > 300


def test_folds_and_pairs_do_not_repeat_an_image(built):
    assert (
        hasy_lake.open_lake(built.folder).table("hasy").count()
        == len(pd.read_parquet(built.published("hasy") / "data"))
        == 50
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select * from mein", "The tables are blank_mine, duplicates_mine"),
        ("select lable from mine", "mine has id, image, label"),
        ("drop table mine", "only read"),
        ("selec 1", "select"),
    ],
)
def test_a_wrong_query_gets_the_right_names(flawed, query, message):
    assert message in flawed.refusal("sql", query)


def test_a_result_is_printed_or_written_and_text_stays_text(flawed, tmp_path):
    assert MARKUP in flawed.run("sql", "select * from mine where label_name like '<%' limit 1;")
    flawed.run("sql", "select '=1+1' as `=a`, -1 as b", "--out", tmp_path / "a.csv")
    assert list(csv.reader((tmp_path / "a.csv").open())) == [["'=a", "b"], ["'=1+1", "-1"]]
    flawed.run("sql", "select id, image from mine", "--out", tmp_path / "a.parquet")
    assert len(pd.read_parquet(tmp_path / "a.parquet")) == 306


def test_on_s3_the_images_are_fetched_only_when_asked_for(flawed, s3, monkeypatch):
    from hasy_lake.views import frames

    flawed.build("--lake", s3.uri("lake"))
    lake, before = hasy_lake.open_lake(s3.uri("lake")), frames._cached_column.cache_info()
    assert counted(lake.sql(COUNT).collect()) == expected(flawed) and frames._cached_column.cache_info() == before
    query = "select id, image.bytes from mine order by id"
    assert lake.sql(query).collect() == hasy_lake.open_lake(flawed.folder).sql(query).collect()


@pytest.mark.parametrize("query", READS)
def test_tables_are_found_in_any_case_and_behind_any_comment(flawed, query):
    assert hasy_lake.open_lake(flawed.folder).sql(query).collect()[0][-1] == READS[query]


def test_a_table_or_a_query_can_be_looked_at(flawed):
    assert "raw_a" in flawed.run("sql", "-- all\nSHOW TABLES;")
    assert hasy_lake.open_lake(flawed.folder).sql("show tables like 'raw*|x'").collect()[0].tableName == "raw_a"
    for query in ("describe Mine", "desc table mine", "show columns in mine"):
        assert "label_name" in flawed.run("sql", query)
    assert "Plan" in flawed.run("sql", "explain select id from mine")


def test_a_view_of_the_callers_own_can_be_joined(flawed, spark):
    spark.range(2).createOrReplaceTempView("callers")
    assert hasy_lake.open_lake(flawed.folder).sql("select 1 from mine cross join callers").count() == 612


def test_a_file_by_its_path_and_a_table_with_a_database_can_be_read(flawed, spark, tmp_path):
    assert_files_and_session_tables_are_read(flawed.folder, tmp_path, spark)


def test_a_used_table_is_left_in_the_session_and_no_other_lake_takes_it_for_its_own(flawed, built, spark):
    lake = hasy_lake.open_lake(flawed.folder)
    for query in ("select 1 from Raw_A", "show tables"):
        spark.catalog.dropTempView("raw_a")
        lake.sql(query)
        assert spark.sql("select * from raw_a").count() == 305
    held = lake.sql("select id from raw_a")
    spark.range(1).createOrReplaceTempView("raw_a")
    assert held.count() == 305
    with pytest.raises(hasy_lake.LakeError, match="no table `duplicates_mine`"):
        hasy_lake.open_lake(built.folder).sql("select * from duplicates_mine")


def test_nothing_but_a_query_runs(copy):
    folder, before = copy.published("hasy") / "data", tree(copy.published("hasy"))
    lake = hasy_lake.open_lake(copy.folder)
    for query in [
        f"explain analyze create or replace table z using parquet location '{folder}' as select 1 a",
        f"with a as (select 1) insert /* */ overwrite directory '{folder}' using parquet select * from a",
        f"from hasy insert overwrite directory '{folder}' using parquet select id",
        f"select 1; insert overwrite directory '{folder}' using parquet select 1",
        f"select * from other_source.`{folder}`",
        f"select * from `org.example.Source`.`{folder}`",
        f"insert into parquet.`{folder}` select 1",
        "select * from default.range(3)",
        f"select * from `{folder}`",
        f"select * from read_files('{folder}')",
        f"select (select count(*) from identifier('parquet.`{folder}`'))",
        f"describe other_source.`{folder}`",
        "select transform(id) using 'cat' from hasy",
        "select java_method('java.lang.Math', 'abs', -1)",
        "select 1 into z",
        "set a = 1",
        "-- nothing",
    ]:
        with pytest.raises(hasy_lake.LakeError, match=r"only read|cannot be read|lake's tables|no table") as refusal:
            lake.sql(query)
        assert "cannot be run" not in refusal.value.cause
    assert tree(copy.published("hasy")) == before


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("select log(label) from mine", "`ln`"),
        ("select id from mine where id like any ('a%', 'b%')", "one `like` for each"),
        ("select id in (select id from raw_a) from mine", "a join"),
        ("select id from mine where id rlike '(?=a)'", "look-ahead"),
        ("select 1 / label from mine", "by zero"),
        ("select cast(id as int) from mine", "Cannot cast"),
    ],
)
def test_what_the_engine_cannot_run_is_named(flawed, query, named):
    message = flawed.refusal("sql", query)
    assert named in " ".join(message.split()) and "again" not in message


@pytest.mark.parametrize("folder", ["plain", "a[1]"], ids=["read by the engine", "read by tasks"])
def test_a_table_that_lacks_a_shard_or_was_replaced_gives_no_count(flawed, tmp_path, spark, folder):
    assert_no_partial_count(flawed.folder, tmp_path / folder, spark)


def test_it_works_alike_in_a_callers_own_apache_spark_session(flawed, apache_spark, tmp_path):
    apache_spark(assert_alike_in_own_session, flawed.folder, tmp_path)


def test_the_commands_that_read_need_no_params(flawed, tmp_path):
    for command in (["sql", "show tables"], ["verify"], ["explain", "leak"], ["review", "mine", "--out", "r.html"]):
        assert (
            "mine" in shell(tmp_path, "hasy-lake", *command, "--lake", flawed.folder / "lake") or command[0] == "review"
        )
    shell(tmp_path, "hasy-lake", "report", "--out", "a.html", "--lake", flawed.folder / "lake")
    assert "drop: [leaked, near_leaked, conflicting, duplicates, blank]" in (tmp_path / "a.html").read_text()


def test_load_arrays_gives_ids_and_names_when_asked(flawed):
    _, labels, ids, names = hasy_lake.load_arrays(flawed.published(), split="test", return_ids=True, return_names=True)
    rows = flawed.rows()
    assert [rows[id]["name"] for id in ids] == [names[label] for label in labels] and len(ids) == 62
