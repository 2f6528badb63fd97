"""A new DVC workspace: the pipeline, its job scripts, a params.yaml to edit, and the pin of hasy-lake."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from hasy_lake.errors import LakeError, blame
from hasy_lake.params import load_params
from hasy_lake.storage import Location
from hasy_lake.workspace import pin

log = logging.getLogger(__name__)

# The template's files are links to the repository's own, so there is one dvc.yaml. A wheel holds what they point to.
_TEMPLATE = files(__package__) / "template"


def create(folder: Path, params: Path | None = None, lake: str | None = None, overwrite: bool = False) -> None:
    """Write a workspace into `folder`, and set up DVC and Git there.

    `params` is a file to start from in place of the template's. A file that differs is replaced only with `overwrite`.
    """
    root = Location.parse(lake or _stated_lake(folder, params, overwrite), folder.resolve())
    require_inside(root, folder.resolve())
    settings = (params or _TEMPLATE / "params.yaml").read_text(encoding="utf-8-sig")
    jobs = {f"jobs/{job.name}": job.read_bytes() for job in (_TEMPLATE / "jobs").iterdir() if job.is_file()}
    contents = {"dvc.yaml": (_TEMPLATE / "dvc.yaml").read_bytes(), **jobs}
    # A params.yaml that is already there is the user's work, and the reason to run init beside it.
    if overwrite or params or lake or not (folder / "params.yaml").exists():
        contents["params.yaml"] = _with_lake(settings, lake).encode()
    elif not re.search(rb"^lake:", (folder / "params.yaml").read_bytes(), re.MULTILINE):
        log.warning("DVC takes its paths from params.yaml, so add the line `lake: lake` to that file.")
    for name, data in contents.items():
        if not overwrite and (folder / name).exists() and (folder / name).read_bytes() != data:
            raise LakeError(
                "it exists, and would be overwritten", "Move it, or name another folder.", str(folder / name)
            )

    (folder / "jobs").mkdir(parents=True, exist_ok=True)
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    pin.write(folder, overwrite)
    if not (folder / ".dvc").exists():
        dvc(folder, "init", "--quiet", *_prepare_git(folder))
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(ignore_rules(root, folder.resolve()))


def require_inside(lake: Location, workspace: Path) -> None:
    """Fail unless the lake is a folder inside the workspace. DVC fails on any other lake without giving a reason."""
    if lake.bucket:
        fix = "Keep the lake on a disk and add an S3 remote to DVC, or fill it with `hasy-lake build --lake s3://...`."
        raise LakeError("DVC cannot version a lake on S3", fix)
    if not Path(lake.path).is_relative_to(workspace):
        fix = (
            "Leave out --lake and write `lake: lake` in params.yaml, in a workspace on the disk that has the room. "
            "Or fill this lake without DVC, by `hasy-lake build`."
        )
        raise LakeError(f"DVC cannot version a lake outside its workspace, {workspace}", fix, str(lake))


def ignore_rules(lake: Location, workspace: Path) -> str:
    """Return the lines of .gitignore that leave the lake to DVC, and its pins to Git so that a fresh clone has them."""
    # A character that .gitignore would read as a pattern gets a backslash.
    folder = re.sub(r"[][*?\\]", r"\\\g<0>", Path(lake.path).relative_to(workspace).as_posix())
    return f"/{folder}/*\n!/{folder}/pins/\n"


def dvc(folder: Path, *arguments: str) -> None:
    """Run DVC as if this Python's environment were activated, since its stages call `python` by name."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    environment = {"PYSPARK_PYTHON": sys.executable, **os.environ, "PATH": path, "DVC_NO_ANALYTICS": "1"}
    if subprocess.run([sys.executable, "-m", "dvc", *arguments], cwd=folder, env=environment).returncode:
        raise LakeError(f"`dvc {arguments[0]}` failed", "Its message is above.", str(folder))


def _stated_lake(folder: Path, params: Path | None, overwrite: bool) -> str:
    """Return the `lake` setting of the params that the new workspace will have."""
    if params:
        with blame(file=str(params)):
            return load_params(params).lake
    if not overwrite and (folder / "params.yaml").exists():
        with suppress(LakeError):  # Params that are there already may still need work, which the next command will say.
            return load_params(folder / "params.yaml").lake
    return "lake"


def _with_lake(settings: str, lake: str | None) -> str:
    """Return the text of a params file with its `lake` key set. dvc.yaml takes its paths from that key."""
    line = re.compile(r"^lake:.*$", re.MULTILINE)
    if not line.search(settings):
        settings = f"{settings.rstrip()}\nlake: lake\n"
    # The replacement is a function, so that a backslash in the path is not read as an escape.
    return line.sub(lambda _: f"lake: {json.dumps(lake)}", settings) if lake else settings


def _prepare_git(folder: Path) -> list[str]:
    """Make a Git repository if Git is installed and the folder needs one. Return the flags that `dvc init` needs."""
    if shutil.which("git") is None:
        return ["--no-scm"]

    def git(*arguments: str) -> int:
        """Run Git in the folder, and return its exit status, which is 0 for success."""
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True).returncode

    # `rev-parse` fails outside any repository. DVC also refuses a folder that an outer repository ignores, so in both
    # cases the folder gets a repository of its own.
    if not (folder / ".git").exists() and (git("rev-parse") or git("check-ignore", "dvc.yaml") == 0):
        git("init")
    return [] if (folder / ".git").exists() else ["--subdir"]
