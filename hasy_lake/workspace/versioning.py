"""What Git and DVC have to know of a workspace, beyond what dvc.yaml can tell them."""

import hashlib
import logging
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.pipeline.graph import Graph
from hasy_lake.pipeline.plans import unjoined_inputs
from hasy_lake.pipeline.step import AnyStep
from hasy_lake.workspace.create import dvc, ignore_rules

log = logging.getLogger(__name__)


def with_earlier_stages(graph: Graph, steps: Iterable[AnyStep]) -> list[AnyStep]:
    """List these steps and all the DVC stages before them.

    That includes the `fetch` of a source with a `path`. No step reads what it writes, but dvc.yaml has it as a stage.
    """
    upstream = graph.with_upstream(steps)
    sources = {step.name for step in upstream if step.section == "sources"}
    return graph.with_upstream([*(step for step in graph.select("fetch") if step.name in sources), *upstream])


def record_stages(graph: Graph, steps: Sequence[AnyStep], made: Sequence[AnyStep]) -> None:
    """Put into dvc.lock the stages that lie before `steps`, and that dvc.yaml cannot join to them.

    After `dvc repro` of one dataset, its sources would otherwise be missing there, and `dvc push` would leave them out.
    `made` are the steps that the job had to run.
    """
    lake = graph.project.lake
    unjoined = [earlier for step in steps for earlier in unjoined_inputs(graph, step).values()]
    if not unjoined:
        return
    # DVC records the stages that dvc.yaml does join, and locks them while a stage that depends on them runs.
    joined = with_earlier_stages(
        graph, (earlier for step in steps for earlier in graph.before(step) if earlier not in unjoined)
    )
    to_record = [step for step in with_earlier_stages(graph, unjoined) if step not in joined]
    lockfile = Path("dvc.lock")
    locked = YAML(typ="safe").load(lockfile)["stages"] if lockfile.exists() else {}

    @cache
    def is_recorded(step: AnyStep) -> bool:
        """Whether dvc.lock has this step's current plan, and neither it nor any step before it has run since."""
        plan = hashlib.md5(lake.plan(step.kind, step.name).read(), usedforsecurity=False).hexdigest()
        has_plan = any(dependency.get("md5") == plan for dependency in locked.get(_stage(step), {}).get("deps", []))
        return has_plan and step not in made and all(map(is_recorded, graph.before(step)))

    if stages := [_stage(step) for step in to_record if not is_recorded(step)]:
        try:
            dvc(Path(), "commit", "--force", *stages)
        except LakeError:  # The job's own result is sound, so its stage should not fail.
            log.warning("dvc.lock may lack %s. `dvc repro` with no target records every stage.", ", ".join(stages))


def warn_of_ignored_pins(lake: Lake, workspace: Path) -> None:
    """Warn if Git ignores the lake's pins. A clone that lacks them accepts whatever their addresses serve by then."""
    is_inside = not lake.root.bucket and Path(lake.root.path).is_relative_to(workspace)
    if not (is_inside and shutil.which("git")):
        return
    names = list(lake.pins.files())
    if not names:
        return
    command = ["git", "check-ignore", "--quiet", str(lake.pins / names[0])]
    if subprocess.run(command, cwd=workspace, capture_output=True).returncode == 0:
        log.warning(
            "Git ignores %s, so a clone would accept a changed download. "
            "In %s, replace the line that ignores the lake with these two, and commit that folder:\n%s",
            *(lake.pins, workspace / ".gitignore", ignore_rules(lake.root, workspace).rstrip()),
        )


def _stage(step: AnyStep) -> str:
    """Return the name of a step's stage in dvc.yaml, such as `ingest@hasy`."""
    return f"{step.kind}@{step.name}"
