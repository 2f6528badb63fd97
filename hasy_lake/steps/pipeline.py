"""The steps in order: one at a time for `spark-submit` and DVC, or all of them in one session."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.errors import blame
from hasy_lake.lake.engine import Engine
from hasy_lake.lake.java import require_java
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.lock import sole_writer
from hasy_lake.steps import audit, fetch, ingest, normalize, publish, split, studies
from hasy_lake.steps.inputs import find_inputs
from hasy_lake.steps.project import Project
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

SOURCE_STEPS = ("fetch", "ingest")
SOURCES_AT_ONCE = 8
DATASET_STEPS = {"normalize": normalize, "split": split, "audit": audit, "publish": publish}


def build(project: Project, names: Sequence[str] | None = None, master: str | None = None) -> list[Dataset]:
    """Fetch through publish, for the datasets named or for all."""
    datasets = project.pick_datasets(names)
    sources = {source.name: source for dataset in datasets for source in dataset.sources}
    with _writing(project, master) as engine:
        for step in SOURCE_STEPS:
            _run_on_sources(step, list(sources.values()), project, engine)
        for dataset in datasets:
            for step in DATASET_STEPS:
                # With limits, the audit stands before publish, so a dataset that fails them replaces nothing.
                if step != "audit" or dataset.limits.model_dump(exclude_none=True):
                    _run_on_dataset(step, dataset, project, engine)
    return datasets


def run_audit(
    project: Project, names: Sequence[str] | None, master: str | None, model: Location | None
) -> list[Dataset]:
    datasets = project.pick_datasets(names)
    with _writing(project, master) as engine:
        for dataset in datasets:
            _timed("audit", dataset.name, partial(audit.audit, dataset, project.lake, engine, model))
    return datasets


def run_step(step: str, project: Project, names: Sequence[str] | None = None) -> None:
    """One step, for the sources or datasets named or for all."""
    with _writing(project, None) as engine:
        if step in SOURCE_STEPS:
            _run_on_sources(step, project.pick_sources(names), project, engine)
        else:
            for dataset in project.pick_datasets(names):
                _run_on_dataset(step, dataset, project, engine)


def write_plans(project: Project) -> None:
    """One small file a stage, which changes exactly when the stage's settings, code or own files do."""
    require_java()
    lake = project.lake
    plans = studies.plans(project)
    for name, source in project.sources.items():
        with blame(source=name):
            plans["fetch", name] = fetch.plan(source)
            plans["ingest", name] = ingest.plan(source, find_inputs(source, lake) if source.path else None)
    for name, dataset in project.datasets.items():
        plans |= {(step, name): module.plan(dataset) for step, module in DATASET_STEPS.items()}
    for (step, name), plan in plans.items():
        lake.plan(step, name).write(plan.model_dump_json(indent=1).encode())
    # The audit and the report depend on these folders, which no stage may fill, and DVC requires a dependency to exist.
    for folder in (lake.models(), lake.maps(), lake.audits) if not lake.root.bucket else ():
        Path(folder.path).mkdir(parents=True, exist_ok=True)


@contextmanager
def _writing(project: Project, master: str | None) -> Iterator[Engine]:
    with sole_writer(project.lake):
        engine = Engine(project.lake, master)
        with engine.running():
            yield engine


def _run_on_sources(step: str, sources: Sequence[Source], project: Project, engine: Engine) -> None:
    if step == "fetch":
        for source in sources:
            _fetch(source, project.lake)
        return
    # One task streams a compressed archive, so one source at a time would leave most cores idle.
    with ThreadPoolExecutor(SOURCES_AT_ONCE) as pool:
        try:
            for done in as_completed([pool.submit(_ingest, source, project.lake, engine) for source in sources]):
                done.result()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            engine.cancel()
            raise


def _fetch(source: Source, lake: Lake) -> None:
    with blame(source=source.name):
        if source.path:
            fetch.fetch(source, lake)  # Nothing to download, but DVC expects the stage's output.
        else:
            _timed("fetch", source.name, partial(fetch.fetch, source, lake))


def _ingest(source: Source, lake: Lake, engine: Engine) -> None:
    with blame(source=source.name):
        if _timed("ingest", source.name, partial(ingest.ingest, source, lake, engine)):
            table = lake.raw(source.name)
            if rejected := table.manifest().facts.accounts.rejected:
                log.warning("%s: %d rejected; the reasons are in %s", source.name, rejected, table.folder / "rejects-*")


def _run_on_dataset(step: str, dataset: Dataset, project: Project, engine: Engine) -> None:
    _timed(step, dataset.name, partial(getattr(DATASET_STEPS[step], step), dataset, project.lake, engine))


def _timed(step: str, name: str, work: Callable[[], bool]) -> bool:
    start = time.perf_counter()
    if step != "fetch":  # A download shows a progress bar of its own.
        log.debug("%s %s", step, name)
    ran = work()
    log.info("%-9s %-20s %s", step, name, f"{time.perf_counter() - start:.1f} s" if ran else "up to date")
    return ran
