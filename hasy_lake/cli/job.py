"""The entry point of each script in jobs/, which runs one kind of step by hand or as a DVC stage."""

import atexit
import gc
import os

from hasy_lake.cli.display import terminal
from hasy_lake.cli.options import PARAMS, LakeUri, Names, ParamsFile, open_graph
from hasy_lake.cli.program import Program
from hasy_lake.engine.daemon import prefer_installed_pyspark


def run(step: str) -> None:
    """Run one step on the names, `--params` and `--lake` of the command line."""
    # As in `cli.main`, searching the libraries' objects for cycles would take a good part of a small job's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    prefer_installed_pyspark()
    from hasy_lake.pipeline import runner
    from hasy_lake.workspace import pin
    from hasy_lake.workspace.versioning import record_stages, with_earlier_stages

    app = Program(add_completion=False, pretty_exceptions_enable=False)

    @app.command(help=f"Run the {step} step.")
    def job(names: Names = None, params: ParamsFile = PARAMS, lake: LakeUri = None) -> None:
        with terminal():
            graph = open_graph(params, lake)
            pin.check(graph.project.folder)
            steps = graph.select(step, names)
            if "DVC_ROOT" in os.environ:  # DVC does not know every link between the stages: see `write_plans`.
                stale = graph.stale(with_earlier_stages(graph, graph.before_all(steps)))
                runner.run(graph, [*stale, *steps])
                record_stages(graph, steps, made=stale)
            else:
                graph.require_current(graph.before_all(steps))
                runner.run(graph, steps)

    app()
