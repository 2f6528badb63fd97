"""The one runner: it orders steps, skips the current ones, holds the lock, commits, times, and names what failed."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from queue import SimpleQueue
from threading import Event, Thread
from typing import TYPE_CHECKING

from hasy_lake.engine.session import Engine
from hasy_lake.errors import Failures, LakeError, blame
from hasy_lake.lake.lock import sole_writer
from hasy_lake.lake.manifest import Provenance
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.freshness import causes, provenance_of
from hasy_lake.pipeline.graph import Graph
from hasy_lake.pipeline.step import Input, Output, Step

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

TIDYING_SECONDS = 2


def run(graph: Graph, steps: Sequence[Step], master: str | None = None, spark: "SparkSession | None" = None) -> None:
    """Bring `steps` up to date. A failure stops only the steps that lie below it."""
    with ExitStack() as held:
        if any(step.needs_lock for step in steps):
            held.enter_context(sole_writer(graph.project.lake))
        _Runner(graph, held.enter_context(Engine(graph.project.lake, master, spark))).run(steps)


@dataclass(frozen=True)
class _Runner:
    graph: Graph
    engine: Engine
    stopped: Event = field(default_factory=Event)

    def run(self, steps: Sequence[Step]) -> None:
        order = TopologicalSorter({step: [up for up in self.graph.before(step) if up in steps] for step in steps})
        order.prepare()
        ended: SimpleQueue[tuple[Step, BaseException | None]] = SimpleQueue()
        ready: list[Step] = []
        threads: dict[Step, Thread] = {}
        outcomes: dict[Step, LakeError | None] = {}
        try:
            while (ready := sorted([*ready, *order.get_ready()], key=steps.index)) or threads:
                if ready and len(threads) < self.engine.steps_at_once:
                    if (step := ready.pop(0)).needs_lock:
                        # A daemon, so that Ctrl-C need not wait for a download.
                        threads[step] = Thread(
                            target=lambda own: ended.put(self._attempt(own)), args=[step], daemon=True
                        )
                        threads[step].start()
                        continue
                    ended.put(self._attempt(step))
                step, error = ended.get()
                threads.pop(step, None)
                if not isinstance(error, LakeError | None):
                    raise error
                outcomes[step] = error
                if error is None:
                    order.done(step)
        except BaseException:
            self.stopped.set()
            self.engine.cancel()
            deadline = time.monotonic() + TIDYING_SECONDS
            for thread in threads.values():
                thread.join(max(0, deadline - time.monotonic()))
            raise
        if errors := [error for step in steps if (error := outcomes.get(step))]:
            unmade = [step.name for step in steps if step.section == "datasets" and outcomes.get(step, True)]
            raise Failures(errors, list(dict.fromkeys(unmade)))

    def _attempt(self, step: Step) -> tuple[Step, BaseException | None]:
        try:
            with blame(source=step.name if step.section == "sources" else None), self.engine.explaining():
                self.make(step)
        except BaseException as error:
            return step, LakeError.from_system(error) if isinstance(error, OSError) else error
        return step, None

    def make(self, step: Step) -> None:
        output, reads, outcome = step.writes(), step.reads(), "up to date"
        with _swept(output):
            if step.always_runs or causes(step, reads):
                for gate in filter(None, map(self.graph.writer, step.gates())):
                    self.make(gate)
                log.debug("%s", step)
                if step.needs_spark:
                    self.engine.expect_tasks()
                start = time.perf_counter()
                provenance = provenance_of(step, {**step.finds(), **{name: reads[name].digest() for name in reads}})
                contents = step.run(_Job(self, provenance, reads))
                for files in reads.values():
                    if isinstance(files, Files):
                        files.require_unchanged()
                if self.stopped.is_set():  # The lock may be gone by now.
                    raise KeyboardInterrupt
                output.commit(contents, provenance)
                outcome = f"{time.perf_counter() - start:.1f} s"
        if not step.is_silent:
            log.info("%-9s %-20s %s", step.kind, step.name, outcome)
        step.check()


@dataclass(frozen=True)
class _Job:
    runner: _Runner
    provenance: Provenance
    reads: Mapping[str, Input]

    @property
    def spark(self) -> "SparkSession":
        return self.runner.engine.spark

    def staleness(self, output: Output) -> str | None:
        return self.runner.graph.staleness(filter(None, [self.runner.graph.writer(output)]))

    def make(self, step: Step) -> None:
        self.runner.make(step)


@contextmanager
def _swept(output: Output) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(
            OSError, LakeError
        ):  # Storage that has just failed may fail again, and the first error says more.
            output.sweep()
        raise
    output.sweep()
