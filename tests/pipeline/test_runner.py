import json

import pyarrow as pa
import pytest

from hasy_lake import steps
from hasy_lake.lake.manifest import Contents, Summary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.step import DatasetStep
from hasy_lake.steps.ingest import shards
from tests.support.files import class_folders, put, zipped
from tests.support.lakes import DATASETS, SOURCES
from tests.support.running import own, steps_run


class Tally(Summary):
    rows: int


class Toy(DatasetStep):
    kind = "toy"

    def reads(self):
        return {"splits": self.lake.splits(self.name)}

    def writes(self):
        return Table(self.lake.root / "toys" / self.name, Tally)

    def run(self, job):
        rows = self.reads()["splits"].open().summary.total_rows
        return Contents(Tally(rows=rows), [self.writes().write(pa.table({"rows": [rows]}), "rows", "")])


def test_a_new_step_is_one_module_and_one_line(copy, monkeypatch):
    monkeypatch.setattr(steps, "STEPS", [*steps.STEPS, f"{__name__}:Toy"])
    assert copy.stale()["toy wide"] == "it has not been made"
    assert steps_run(copy.build("wide")) == {("toy", "wide")} and copy.manifest("toys/wide")["facts"] == {"rows": 300}
    assert "toy wide" not in copy.stale() and "toy hasy" in copy.stale()
    copy.run("plan")
    assert json.loads((copy.folder / "lake/plans/toy/wide.json").read_text())["libraries"]["pyarrow"] == pa.__version__


def test_status_gives_the_cause_and_all_that_waits_for_it(copy):
    assert {step.split()[0] for step in copy.stale()} == {"audit", "report"}
    put(copy.folder, {"thai/train/1/new.png": b""})
    next(copy.published("hasy").glob("data/*/*")).unlink()
    stale = copy.configure(SOURCES, DATASETS | {"wide": DATASETS["wide"] | {"size": 8}}).stale()
    assert stale["ingest thai"] == "its input `files` has changed" and "ingest mnist" not in stale
    assert stale["normalize mnist-mix"] == "it waits for ingest thai"
    assert stale["normalize wide"] == "the setting `size` has changed"
    assert stale["publish hasy"].startswith("it is damaged") and "split hasy" not in stale


@pytest.mark.parametrize("is_put_back", [False, True])
def test_a_file_that_changes_while_it_is_read_is_not_stored(bench, monkeypatch, is_put_back):
    old, new, ingest = zipped(class_folders({"old": 2})), zipped(class_folders({"new": 2})), shards.ingest

    def disturbed(*arguments):
        put(bench.folder, {"a.zip": new})
        contents = ingest(*arguments)
        put(bench.folder, {"a.zip": old} if is_put_back else {})
        return contents

    put(bench.folder, {"a.zip": old})
    with monkeypatch.context() as patch:
        patch.setattr(shards, "ingest", disturbed)
        assert "changed while it was being read" in bench.configure({"a": own("a.zip")}).refusal()
    put(bench.folder, {"a.zip": old})
    bench.build()
    assert {row["name"] for row in bench.rows().values()} == {"old"}


def test_a_failure_stops_only_what_lies_below_it(bench):
    put(bench.folder, {"a.zip": zipped(class_folders({"1": 2, "2": 2}))})
    sources = {"gone": own("gone.zip"), "a": own("a.zip")}
    message = bench.configure(sources, {"both": {"sources": ["gone", "a"]}, "fine": {"sources": ["a"]}}).refusal()
    assert "source: gone" in message and "Not finished: both\n" in message and len(bench.rows("fine")) == 4


def test_the_audit_refuses_a_stale_dataset_and_training_warns_of_it(copy):
    copy.configure(SOURCES, DATASETS | {"hasy": DATASETS["hasy"] | {"size": 8}})
    assert "`normalize hasy` is not up to date" in copy.refusal("audit", "hasy")
    assert "`normalize hasy` is not up to date" in copy.run("train", "hasy", "--fold", 1, "--model", "tree")
