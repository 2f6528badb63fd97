import json
import random
import time
from dataclasses import dataclass

import pyarrow as pa
import pytest

from hasy_lake import steps
from hasy_lake.errors import Failures, LakeError
from hasy_lake.lake.manifest import Contents, Summary
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline import runner
from hasy_lake.pipeline.graph import Graph
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import DatasetStep, Step
from hasy_lake.steps.ingest import shards
from tests.support.files import class_folders, put, zipped
from tests.support.lakes import DATASETS, SOURCES
from tests.support.running import own, steps_run


class Tally(Summary):
    rows: int


class Toy(DatasetStep):
    kind = "toy"

    def reads(self, lake):
        return {"splits": lake.splits(self.name)}

    def writes(self, lake):
        return Table(lake.root / "toys" / self.name, Tally)

    def run(self, job, output):
        rows = job.inputs.table("splits", SplitSummary).summary.total_rows
        return Contents(Tally(rows=rows), [output.write(pa.table({"rows": [rows]}), "rows", "")])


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


def test_no_step_holds_a_way_to_the_lake(built):
    for step in steps.graph_of(Project.load(built.folder / "params.yaml")).steps:
        assert not any(isinstance(value, Lake | Project) for value in vars(step).values()), step


@dataclass(frozen=True, eq=False)
class Scripted(Step):
    """A step that notes when it starts and ends, and fails if it is told to."""

    inputs: list = ()
    fails: bool = False
    needs_lock: bool = True
    events: list = None

    kind = "scripted"
    needs_spark = False

    def reads(self, lake):
        return {step.name: step.writes(lake) for step in self.inputs}

    def writes(self, lake):
        return Table(lake.root / self.name, Tally)

    def run(self, job, output):
        self.events.append(("start", self))
        time.sleep(0.002)
        self.events.append(("end", self))
        if self.fails:
            raise LakeError(self.name, "")
        return Contents(Tally(rows=0))


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_steps_reports_every_failure_and_makes_all_the_rest(tmp_path, monkeypatch, seed):
    draw, scripted, events = random.Random(seed), [], []
    for number in range(7):
        inputs = [step for step in scripted if draw.random() < 0.2]
        scripted.append(
            Scripted(
                f"s{number}", inputs=inputs, fails=draw.random() < 0.3, needs_lock=draw.random() < 0.6, events=events
            )
        )
    monkeypatch.setattr(Scripted, "over", lambda _: scripted)
    reported = set()
    try:
        runner.run(Graph(Project.empty(str(tmp_path)), [Scripted]), draw.sample(scripted, len(scripted)))
    except Failures as failures:
        reported = {error.cause for error in failures.errors}

    def is_reached(step):
        return all(is_reached(up) and not up.fails for up in step.inputs)

    reached = [step for step in scripted if is_reached(step)]
    assert reported == {step.name for step in reached if step.fails}
    assert {file.parent.name for file in tmp_path.glob("*/manifest.json")} == {s.name for s in reached if not s.fails}
    for step in (step for step in reached if not step.needs_lock):
        kinds = [kind for kind, _ in events[: events.index(("end", step))]]
        assert kinds.count("start") == kinds.count("end") + 1 and events[len(kinds) - 1] == ("start", step)
