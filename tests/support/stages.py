"""DVC and the commands of its stages, run in this process.

DVC starts Python for every stage, which takes seconds where the stage's work takes a fraction of one. Here the real
dvc.yaml and the real scripts in jobs/ run in the shared Spark session. `shell(folder, "dvc", ...)` starts processes.
"""

import contextlib
import io
import logging
import os
import runpy
import shlex
import sys
from itertools import dropwhile
from unittest.mock import patch

from hasy_lake.cli.main import app


def dvc(folder, *arguments, status=0):
    """Run a DVC command in `folder`, and return what it and its stages printed."""
    from dvc.cli import main
    from dvc.logger import ColorFormatter

    handler = logging.StreamHandler(output := io.StringIO())
    handler.setFormatter(ColorFormatter(log_colors=False))
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        patch.object(logging.getLogger("dvc"), "handlers", [handler]),
        patch("dvc.stage.run._run", _run_stage),
    ):
        ended = main(list(map(str, arguments)))
    assert ended == status, output.getvalue()
    return output.getvalue()


def _run_stage(_shell, command, cwd, env, **_):
    from dvc.stage.exceptions import StageCmdFailedError

    program, *arguments = shlex.split(command)
    with contextlib.chdir(cwd), patch.dict(os.environ, env), patch.object(sys, "argv", arguments):
        try:
            if program == "hasy-lake":
                app(arguments)
            else:
                assert program in ("python", "spark-submit"), command
                # The script sees its own name and arguments, and none of the options that spark-submit takes.
                sys.argv = list(dropwhile(lambda word: not word.endswith(".py"), arguments))
                runpy.run_path(sys.argv[0], run_name="__main__")
        except SystemExit as ending:
            if ending.code:
                raise StageCmdFailedError(command, ending.code) from None
