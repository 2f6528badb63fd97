"""The files that DVC's stages depend on. Each changes exactly when its stage has to run."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import as_json
from hasy_lake.lake.manifest import digest
from hasy_lake.pipeline.freshness import provenance_of
from hasy_lake.pipeline.graph import Graph
from hasy_lake.pipeline.step import AnyStep


def unjoined_inputs(graph: Graph, step: AnyStep) -> dict[str, AnyStep]:
    """Find the inputs of a step that dvc.yaml does not know of, each with the step that writes it."""
    same_subject = [up for up in graph.before(step) if (up.section, up.name) == (step.section, step.name)]
    joined = graph.with_upstream(same_subject)
    writers = {name: graph.writer(source) for name, source in step.reads(graph.project.lake).items()}
    return {name: writer for name, writer in writers.items() if writer and name != "dataset" and writer not in joined}


def write_plans(graph: Graph) -> None:
    """Write a plan for each step, with its settings and the digests of its code and of the user's files.

    dvc.yaml joins the stages of one source or dataset, and a training or map to its `dataset`. It cannot follow another
    setting, such as `base`. So a plan holds a digest of all the plans behind such an input, and the stage's job makes
    the input if DVC has not come to it yet.
    """
    lake = graph.project.lake

    @cache
    def history(step: AnyStep) -> str:
        return digest([plan(step), *map(history, graph.before(step))])

    def plan(step: AnyStep) -> object:
        inputs, unjoined = {}, unjoined_inputs(graph, step)
        for name, source in step.reads(lake).items():
            if name in unjoined:
                inputs[name] = history(unjoined[name])
            elif graph.writer(source) is None:
                # Its own stage will fail and say why. A failure here would stop every other stage too.
                with suppress(LakeError, OSError):
                    inputs[name] = source.digest()
        return provenance_of(step, inputs).model_dump(mode="json")

    for step in graph.with_upstream(graph.steps):
        lake.plan(step.kind, step.name).write(as_json(plan(step)))
    # DVC requires every dependency to exist: in a dry run too, and also where no stage fills it.
    folders = [step.writes(lake).location for step in graph.steps if step.in_build]
    folders += map(lake.guesses_for, graph.project.datasets)
    for folder in (*folders, lake.models(), lake.maps(), lake.audits):
        if folder and not folder.bucket:
            Path(folder.path).mkdir(parents=True, exist_ok=True)
