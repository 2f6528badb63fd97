"""What each script in jobs/ calls."""

import os

import typer

from hasy_lake.cli.display import terminal
from hasy_lake.cli.options import PARAMS, LakeUri, Names, ParamsFile, open_graph
from hasy_lake.engine.daemon import prefer_installed_pyspark


def run(step: str) -> None:
    """Run one step on the names, `--params` and `--lake` of the command line."""
    prefer_installed_pyspark()
    from hasy_lake.pipeline import runner
    from hasy_lake.pipeline.freshness import is_certain
    from hasy_lake.workspace.versioning import record_stages, with_earlier_stages

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

    @app.command(help=f"Run the {step} step.")
    def job(names: Names = None, params: ParamsFile = PARAMS, lake: LakeUri = None) -> None:
        with terminal():
            graph = open_graph(params, lake)
            steps = graph.select(step, names)
            before = [up for each in steps for up in graph.before(each) if up not in steps]
            if "DVC_ROOT" in os.environ:  # DVC does not know every link between the stages: see `write_plans`.
                earlier = graph.status(with_earlier_stages(graph, before))
                stale = [up for up, causes in earlier if any(map(is_certain, causes))]
                runner.run(graph, stale + steps)
                record_stages(graph, steps, made=stale)
            else:
                graph.require_current(before)
                runner.run(graph, steps)

    app()
