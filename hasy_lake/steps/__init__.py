"""The steps. Each is a declaration that imports its work only when it runs, so that asking about it is quick."""

from pkgutil import resolve_name

from hasy_lake.pipeline.graph import Graph
from hasy_lake.pipeline.project import Project

STEPS = [
    "hasy_lake.steps.fetch:Fetch",
    "hasy_lake.steps.ingest:Ingest",
    "hasy_lake.steps.label:Label",
    "hasy_lake.steps.normalize:Normalize",
    "hasy_lake.steps.inherit:Inherit",
    "hasy_lake.steps.combine:Combine",
    "hasy_lake.steps.split:Split",
    "hasy_lake.steps.curate:Curate",
    "hasy_lake.steps.publish:Publish",
    "hasy_lake.steps.train:Train",
    "hasy_lake.steps.embed:Embed",
    "hasy_lake.steps.guess:Guess",
    "hasy_lake.steps.audit:Audit",
    "hasy_lake.steps.report:Report",
]


def graph_of(project: Project) -> Graph:
    """Join every step of the project into one graph."""
    return Graph(project, map(resolve_name, STEPS))
