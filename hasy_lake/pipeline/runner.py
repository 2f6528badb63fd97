"""The one runner: it starts steps, skips the current ones, holds the lock, commits, times, and names what failed."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import TYPE_CHECKING

from hasy_lake.engine import progress
from hasy_lake.engine.session import Engine
from hasy_lake.errors import Failures, LakeError, blame
from hasy_lake.lake.lock import sole_writer
from hasy_lake.lake.manifest import Provenance
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.freshness import causes, inputs_of, provenance_of
from hasy_lake.pipeline.graph import Graph
from hasy_lake.pipeline.step import AnyStep, Inputs, Output

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

TIDYING_SECONDS = 2


def run(graph: Graph, steps: Sequence[AnyStep], master: str | None = None, spark: "SparkSession | None" = None) -> None:
    """Bring `steps` up to date. A failure stops only the steps that read what the failed one writes."""
    with ExitStack() as held:
        if any(step.needs_lock for step in steps):
            held.enter_context(sole_writer(graph.project.lake))
        _Runner(graph, held.enter_context(Engine(graph.project.lake, master, spark))).run(steps)


@dataclass(frozen=True)
class _Runner:
    """Each step is in one place at a time: waiting, then `running`, and then `outcomes`."""

    graph: Graph
    engine: Engine
    running: dict[AnyStep, Thread] = field(default_factory=dict)
    outcomes: dict[AnyStep, list[LakeError]] = field(default_factory=dict)
    """The failures that kept each finished step from being made: its own, or those of its inputs."""
    ended: SimpleQueue[tuple[AnyStep, BaseException | None]] = field(default_factory=SimpleQueue)
    stopped: Event = field(default_factory=Event)

    def run(self, steps: Sequence[AnyStep]) -> None:
        waiting = self.graph.waits_among(steps)
        try:
            while waiting or self.running:
                ready = (step for step, earlier in waiting.items() if all(up in self.outcomes for up in earlier))
                if (step := next(filter(self._has_room, ready), None)) is not None:
                    del waiting[step]
                    self._start(step)
                else:
                    step, error = self.ended.get()
                    del self.running[step]
                    self._record(step, error)
        except BaseException:
            self._stop()
            raise
        if failed := [step for step in steps if self.outcomes[step]]:
            errors = dict.fromkeys(error for step in failed for error in self.outcomes[step])
            datasets = dict.fromkeys(step.name for step in failed if step.section == "datasets")
            raise Failures(list(errors), list(datasets))

    def _has_room(self, step: AnyStep) -> bool:
        return len(self.running) < (self.engine.steps_at_once if step.needs_lock else 1)

    def _start(self, step: AnyStep) -> None:
        if inherited := [error for up in self.graph.before(step) for error in self.outcomes.get(up, [])]:
            self.outcomes[step] = inherited
        elif step.needs_lock:
            # The thread is a daemon, so that Ctrl-C need not wait for a download.
            self.running[step] = Thread(target=lambda: self.ended.put((step, self._attempt(step))), daemon=True)
            self.running[step].start()
        else:
            # A training runs on the main thread, where Ctrl-C reaches it.
            self._record(step, self._attempt(step))

    def _record(self, step: AnyStep, error: BaseException | None) -> None:
        if not isinstance(error, LakeError | None):
            raise error
        self.outcomes[step] = [error] if error else []

    def _stop(self) -> None:
        self.stopped.set()
        self.engine.cancel()
        deadline = time.monotonic() + TIDYING_SECONDS
        for thread in self.running.values():
            thread.join(max(0, deadline - time.monotonic()))

    def _attempt(self, step: AnyStep) -> BaseException | None:
        try:
            with blame(source=step.name if step.section == "sources" else None), self.engine.explaining():
                self.make(step)
        except BaseException as error:
            return LakeError.from_system(error) if isinstance(error, OSError) else error
        return None

    def make(self, step: AnyStep) -> None:
        lake, outcome = self.graph.project.lake, "up to date"
        for earlier in step.prepared_by(lake):
            self.make(earlier)
        output, inputs = step.writes(lake), inputs_of(step, lake)
        with _swept(output):
            if step.needs_spark:
                self._hash_in_tasks(inputs)
            if step.always_runs or causes(step, lake, inputs):
                for gate in filter(None, map(self.graph.writer, step.gates(lake))):
                    self.make(gate)
                start = time.perf_counter()
                self._remake(step, inputs, output)
                outcome = f"{time.perf_counter() - start:.1f} s"
        if not step.is_silent:
            log.info("%-9s %-20s %s", step.kind, step.name, outcome)
        step.check(output)

    def _hash_in_tasks(self, inputs: Inputs) -> None:
        """Take the hashing of a large source off the driver."""
        for source in inputs.declared.values():
            if isinstance(source, Files):
                # What the tasks cannot read is left to the driver, which reports it as it does for a small source.
                with suppress(LakeError, OSError):
                    source.hash_in_tasks(lambda: self.engine.spark)

    def _remake(self, step: AnyStep, inputs: Inputs, output: Output) -> None:
        log.debug("%s", step)
        if step.needs_spark:
            self.engine.expect_tasks()
        provenance = provenance_of(step, {name: source.digest() for name, source in inputs.declared.items()})
        with progress.reporting(str(step)) if step.needs_spark else nullcontext():
            contents = step.run(_Job(self, provenance, inputs), output)
        for source in inputs.declared.values():
            if isinstance(source, Files):
                source.require_unchanged()
        if self.stopped.is_set():  # The lock may be gone by now.
            raise KeyboardInterrupt
        output.commit(contents, provenance)


@dataclass(frozen=True)
class _Job:
    _runner: _Runner
    provenance: Provenance
    inputs: Inputs

    @property
    def spark(self) -> "SparkSession":
        return self._runner.engine.spark

    @property
    def scratch(self) -> Path:
        return self._runner.graph.project.lake.scratch

    def staleness(self, kind: str, name: str) -> str | None:
        return self._runner.graph.staleness(self._runner.graph.select(kind, [name]))

    def make(self, step: AnyStep) -> None:
        self._runner.make(step)

    def provenance_if_stale(self, step: AnyStep) -> Provenance | None:
        lake = self._runner.graph.project.lake
        if not causes(step, lake):
            return None
        return provenance_of(step, {name: source.digest() for name, source in inputs_of(step, lake).declared.items()})


@contextmanager
def _swept(output: Output) -> Iterator[None]:
    try:
        yield
    except BaseException:
        # Storage that has just failed may fail again, and the first error says more.
        with suppress(OSError, LakeError):
            output.sweep()
        raise
    output.sweep()
