"""The files that DVC's stages depend on. Each changes exactly when its stage has to run."""

from functools import cache
from pathlib import Path

from hasy_lake.errors import blame
from hasy_lake.lake.documents import as_json
from hasy_lake.lake.manifest import digest
from hasy_lake.pipeline.freshness import provenance_of
from hasy_lake.pipeline.graph import Graph
from hasy_lake.pipeline.step import Step


def write_plans(graph: Graph) -> None:
    """dvc.yaml joins the stages of one source or dataset, and a training or map to its `dataset`.

    It cannot follow another setting, such as `base`. So a plan holds a digest of all the plans behind such an input,
    and the stage's job makes the input if DVC has not come to it yet.
    """
    lake = graph.project.lake

    @cache
    def history(step: Step) -> str:
        return digest([plan(step), *map(history, graph.before(step))])

    def plan(step: Step) -> object:
        inputs = {}
        for name, source in step.reads().items():
            if (writer := graph.writer(source)) is None:
                with blame(source=step.name if step.section == "sources" else None):
                    inputs[name] = source.digest()
            elif name != "dataset" and (writer.section, writer.name) != (step.section, step.name):
                inputs[name] = history(writer)
        return provenance_of(step, inputs).model_dump(mode="json")

    for step in graph.with_upstream(graph.steps):
        lake.plan(step.kind, step.name).write(as_json(plan(step)))
    # The audit and the report depend on these folders, which no stage may fill, and DVC requires a dependency to exist.
    for folder in (lake.models(), lake.maps(), lake.audits) if not lake.root.bucket else ():
        Path(folder.path).mkdir(parents=True, exist_ok=True)
