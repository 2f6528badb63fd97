"""The commands that show what is in a dataset, and what is wrong with it."""

from typing import TYPE_CHECKING, Annotated

import typer

from hasy_lake.cli.display import columns, out, terminal
from hasy_lake.cli.options import PARAMS, LakeUri, Master, ParamsFile

if TYPE_CHECKING:
    from hasy_lake.imaging.gray import Pixels

commands = typer.Typer()

Folders = list[str] | None


@commands.command()
def audit(
    datasets: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None,
    model: Annotated[
        str | None, typer.Option(metavar="DIR", help="Whose predictions. By default, the lake's best.")
    ] = None,
    master: Master = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Find duplicates, leaks, conflicts, blanks and doubtful labels, and take the dataset's statistics."""
    from hasy_lake.steps import pipeline
    from hasy_lake.steps.project import Project
    from hasy_lake.storage import Location

    with terminal():
        project = Project.load(params, lake)
        for dataset in pipeline.run_audit(project, datasets, master, Location.parse(model) if model else None):
            table = project.lake.audit(dataset.name)
            facts = table.manifest().facts
            counts = {"rows": facts.rows, "distinct": facts.distinct} | facts.counts.model_dump()
            out.print()
            columns([(dataset.name, ""), *((name.replace("_", " "), f"{count:,}") for name, count in counts.items())])
            out.print(f"\nThe tables are in {table.folder}. `hasy-lake report` shows them with the images.")


@commands.command()
def report(
    datasets: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None,
    file: Annotated[str | None, typer.Option("--out", metavar="FILE", help="By default, in the lake.")] = None,
    models: Annotated[Folders, typer.Option("--model", metavar="DIR", help="A training outside the lake.")] = None,
    maps: Annotated[Folders, typer.Option("--map", metavar="DIR", help="A map outside the lake.")] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Write one self-contained HTML page about all that has been made."""
    from hasy_lake.report import page
    from hasy_lake.steps.project import Project
    from hasy_lake.storage import Location

    with terminal():
        project = Project.load(params, lake)
        chosen = project.pick_datasets(datasets)
        sources = dict.fromkeys(s.name for dataset in chosen for s in dataset.sources) if datasets else project.sources
        target = Location.parse(file) if file else project.lake.report
        outside = ([Location.parse(folder) for folder in folders or []] for folders in (models, maps))
        target.write(page.render(project.lake, list(sources), [dataset.name for dataset in chosen], *outside).encode())
        out.print(f"The report is {target}")


@commands.command()
def explain(
    id: Annotated[str, typer.Argument(help="Whole, or its end if that fits one row.")],
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Show a row's origin, its image at each step, its split and its flags."""
    from hasy_lake.steps import explain
    from hasy_lake.steps.project import Project

    with terminal():
        for stage in explain.explain(Project.load(params, lake), id):
            columns([(stage.title, "{1} x {0} pixels".format(*stage.image.shape)), *stage.facts])
            out.print(_as_text(stage.image), end="\n\n")


def _as_text(image: "Pixels") -> str:
    """Whatever differs from the paper is drawn, so that it reads on a light terminal as on a dark one."""
    import cv2
    import numpy as np

    scale = min(1, 32 / max(image.shape))
    small = cv2.resize(image, [max(1, round(side * scale)) for side in image.shape[::-1]], interpolation=cv2.INTER_AREA)
    paper = np.median(np.r_[small[0], small[-1], small[:, 0], small[:, -1]])
    shades = np.rint(abs(small - paper) / 255 * 4).astype(int)
    return "\n".join("".join(" .+*#"[shade] * 2 for shade in row).rstrip() for row in shades)
