import re
import shutil

import numpy as np
import pyarrow as pa
import pytest

from hasy_lake.sql.conditions import Condition, check
from tests.support.conditions import ROWS, chosen, generated, values_in_spark
from tests.support.files import encoded, put
from tests.support.running import own, shell, tree


def ids_where(condition):
    values = Condition(condition, ROWS.schema).evaluate(ROWS)
    return [id for id, value in zip(ROWS["id"].to_pylist(), values, strict=True) if value]


def pupils(bench, **keys):
    """Twelve images, each with a `name` and a `score` on which the engines' own SQL disagrees."""
    names, scores = ["O'Neil", "ONeil", "Zoë", "Ann"], ["0.3", "0.30000000000000004", "0.5"]
    table = "file,label,name,score\n" + "".join(f"{n}.png,{n % 2},{names[n % 4]},{scores[n % 3]}\n" for n in range(12))
    images = {f"a/{n}.png": encoded(np.eye(16, k=n, dtype=np.uint8) * 255) for n in range(12)}
    put(bench.folder, images | {"a/labels.csv": table.encode()})
    source = own("a", labels={"table": "labels.csv"}, columns=["name", "score"])
    return bench.configure({"a": source}, {"mine": {"sources": ["a"], **keys}})


def test_a_condition_means_what_it_does_in_apache_spark_and_both_engines_publish_the_same(bench, apache_spark):
    """The embedded engine evaluates no condition. So to compare the engines is to compare ours with Spark's own."""
    asked = [f"string({text}\n)" for text in dict.fromkeys([*chosen(), *generated(seed=0, count=300)])]
    theirs = apache_spark(values_in_spark, asked, bench.folder)
    assert {text: Condition(text, ROWS.schema).evaluate(ROWS) for text in asked} == theirs

    pupils(bench, where=r"name != 'O''Neil' and name rlike '^\\w+$'", split={"test_where": "score > 0.3"}).build()
    splits = {id: row["split"] for id, row in bench.rows().items()}
    assert splits == {f"a/{n}.png": "test" if n % 3 else "train" for n in range(1, 12, 2)}
    embedded = tree(bench.published())
    shutil.rmtree(bench.published())
    shutil.rmtree(bench.folder / "lake/splits")
    apache_spark(bench.build)
    assert tree(bench.published()) == embedded


def test_a_condition_that_fails_on_a_row_names_the_key_the_part_and_the_row(bench):
    message = " ".join(pupils(bench, split={"test_where": "label = 1 and name > 3"}).refusal().split())
    assert "`split.test_where`" in message and re.search(r"row a/\d+.png, `name > 3` fails: '\w+' is no", message)
    assert "try_cast" in message and "again" not in message


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("10 / age > 1", r"a/0, `10 / age` fails: it divides by zero"),
        ("age * 9223372036854775807 > 0", "does not fit the type bigint"),
        ("split(id, '/')[2] = ''", "no element 2"),
        ("name rlike '[[:alpha:]]'", r"write \\\\p\{Alpha\}"),
        ("name rlike '('", "not a usable regular expression"),
        (r"name like '\\alpha'", "double it"),
        ("leaked = 1", "boolean and int do not go together"),
        ("substr() = ''", "cannot be read|number of arguments"),
        ("upper(name, 1) = ''", "number of arguments"),
        ("a.name = ''", "`a.name` is no column"),
        (" + ".join(["age"] * 2000), "too many parts"),
    ],
    ids=lambda text: text[:30],
)
def test_what_has_no_value_is_an_error_that_says_why(condition, message):
    with pytest.raises(ValueError, match=message):
        ids_where(condition)


@pytest.mark.parametrize(
    "condition",
    [
        *["rand() < 0.5", "`rand`() < 0.5", "current_date > name", "current_user = name", "session_user = name"],
        *["id in (select id from a)", "max(age) over () = age", "select true", "true; true", "name = 'a", ""],
        r"name = '\alpha'",
    ],
)
def test_what_is_no_function_of_one_row_is_refused_before_any_work(condition):
    with pytest.raises(ValueError, match=r"deterministic|cannot be read|one statement|not closed|write it twice"):
        check(condition)


@pytest.mark.parametrize("name", ["set", "comment", "group", "date", "copy", "drop", "left", "end"])
def test_a_column_may_be_named_like_a_keyword(name):
    rows = pa.table({"id": ["a", "b"], name: ["x", "y"]})
    assert Condition(f"{name} like 'x' or upper({name}) = ''", rows.schema).evaluate(rows) == [True, False]


def test_a_condition_may_list_thousands_of_ids():
    ids = [f"'a/{n}'" for n in range(28, 2000)]
    assert ids_where(f"id in ({', '.join(ids)})") == ["a/28", "a/29"]
    assert ids_where(" or ".join(f"id = {id}" for id in ids)) == ["a/28", "a/29"]


def test_params_without_a_condition_do_not_load_the_parser(tmp_path):
    (tmp_path / "params.yaml").write_text("sources: {hasy: {}}\ndatasets: {a: {sources: [hasy], per_class: 1}}")
    assert "sqlglot" not in shell(tmp_path, "hasy-lake", "status", PYTHONPROFILEIMPORTTIME="1")
