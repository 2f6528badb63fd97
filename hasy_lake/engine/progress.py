"""How far the running steps have come, as debug records of the log. The terminal decides which of them to show."""

import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger(__name__)

INTERVAL = 1.0
"""The seconds between two reports. A step that takes less is never reported."""
_JOB_GROUP = "spark.jobGroup.id"


@dataclass
class _Step:
    """A step that is running."""

    title: str
    key: str = field(default_factory=lambda: f"hasy-lake-{uuid.uuid4().hex}")
    start: float = field(default_factory=time.monotonic)
    tasks: tuple[int, int] = (0, 0)
    """How many tasks of the round under way have finished, and how many it has."""
    finished: Counter["Round"] = field(default_factory=Counter)
    context: "SparkContext | None" = None
    """Apache Spark, if it runs this step's jobs, in the group that `key` names."""

    def __str__(self) -> str:
        done, count = _active_tasks(self.context, self.key) if self.context else self.tasks
        tasks = f"{done:,} of {count:,} tasks, " if done < count else ""
        return f"{self.title}: {tasks}{time.monotonic() - self.start:.0f} s so far"


_running: dict[str, _Step] = {}
_current: ContextVar[_Step | None] = ContextVar("step", default=None)
"""The step that this thread runs."""


@contextmanager
def reporting(title: str) -> Iterator[None]:
    """Report the progress of the tasks that this thread starts in the block."""
    step, ended = _Step(title), threading.Event()
    reporter = threading.Thread(target=_report, args=[step, ended], daemon=True)
    _running[step.key] = step
    token = _current.set(step)
    reporter.start()
    try:
        yield
    finally:
        ended.set()
        reporter.join()
        _current.reset(token)
        del _running[step.key]


def _report(step: _Step, ended: threading.Event) -> None:
    while not ended.wait(INTERVAL):
        steps = list(_running.values())
        if steps[0] is step:  # Steps run side by side, and the oldest reports them all in one line.
            with suppress(Exception):  # If Spark has died, the step itself says so.
                log.debug("%s", "; ".join(map(str, steps)), extra={"is_progress": True})


@dataclass(frozen=True)
class Round:
    """The tasks of one DataFrame on the embedded engine, whose functions run in this process and count themselves."""

    count: int
    step: str | None = field(default_factory=lambda: step.key if (step := _current.get()) else None)
    key: uuid.UUID = field(default_factory=uuid.uuid4)

    def advance(self, finished: int = 1) -> None:
        """Make this the step's round under way, and count so many more of its tasks as finished."""
        if step := _running.get(self.step or ""):
            step.finished[self] += finished
            # A DataFrame's tasks run again at each use of it.
            done = step.finished[self] % self.count
            step.tasks = (self.count if finished and not done else done, self.count)


def follow_jobs(context: "SparkContext") -> None:
    """Put this thread's jobs on Apache Spark into a group, so that their tasks can be counted for its step."""
    if step := _current.get():
        context.setLocalProperty(_JOB_GROUP, step.key)
        step.context = context


def _active_tasks(context: "SparkContext", group: str) -> tuple[int, int]:
    """Return how many tasks of a job group's active stages have finished, and how many they have."""
    tracker = context.statusTracker()
    active_jobs = set(tracker.getJobIdsForGroup(group)) & set(tracker.getActiveJobsIds())
    planned = {stage for job in filter(None, map(tracker.getJobInfo, active_jobs)) for stage in job.stageIds}
    stages = list(filter(None, map(tracker.getStageInfo, planned & set(tracker.getActiveStageIds()))))
    return sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)


def note_stages(stages: Iterable[Any] | None, inflight_tasks: int, operation_id: str | None, done: bool) -> None:
    """Take a Spark Connect server's report of a query's stages. pyspark calls this on the query's own thread."""
    if step := _current.get():
        # The report also lists earlier stages that are skipped, and does not mark them. So only the latest counts.
        latest = max(stages or (), key=lambda stage: stage.stage_id, default=None)
        step.tasks = (latest.num_completed_tasks, latest.num_tasks) if latest and not done else (0, 0)
