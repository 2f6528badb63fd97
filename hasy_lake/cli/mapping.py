"""The commands that draw a map, and place new images on it."""

import json
from typing import Annotated, Literal

import typer

from hasy_lake.cli.display import columns, one_line
from hasy_lake.cli.options import (
    PARAMS,
    VERSION_FORMS,
    FrameFlag,
    InkFlag,
    LakeUri,
    ParamsFile,
    graph_around,
    open_lake,
    published,
)

commands = typer.Typer()

_SCORES = ("neighbour_accuracy", "silhouette", "trustworthiness")
Texts = list[str] | None


@commands.command()
def embed(
    dataset: Annotated[str, typer.Argument(help=VERSION_FORMS)],
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Map only this source.")] = None,
    classes: Annotated[
        Texts, typer.Option("--class", metavar="NAME", help="Map only this class. It may be repeated.")
    ] = None,
    distance: Literal["pixels", "concat", "sum", "product", "pca", "autoencoder"] = "sum",
    folder: Annotated[
        str | None,
        typer.Option("--out", metavar="DIR", help="The folder for the map. By default, it goes in the lake."),
    ] = None,
    alpha: Annotated[float, typer.Option(help="The weight of the pixels in the fused distance.")] = 0.5,
    models: Annotated[Texts, typer.Option("--model", metavar="DIR", help="Also fuse this model's features.")] = None,
    perplexity: float = 70,
    dimensions: Annotated[int, typer.Option(help="The number of the map's dimensions, 2 or 3.")] = 2,
    preset: Annotated[Literal["default", "paper"], typer.Option(help="The optimizer's settings.")] = "default",
    sample: Annotated[int, typer.Option(help="The most images to take.")] = 5000,
    everything: Annotated[bool, typer.Option("--all", help="Map every row, and not a sample.")] = False,
    compare: Annotated[bool, typer.Option("--compare", help="Also map by every other method.")] = False,
    sweep: Annotated[bool, typer.Option("--sweep", help="Also map at the paper's four perplexities.")] = False,
    seed: int = 0,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Map a dataset's images with t-SNE, on fused pixel and structure distances."""
    from hasy_lake.models.runs import SavedModel
    from hasy_lake.params import EmbedParams, checked
    from hasy_lake.pipeline import runner
    from hasy_lake.steps.embed import Embed
    from hasy_lake.storage import Location

    with checked():
        settings = EmbedParams(
            dataset=dataset,
            source=source,
            classes=classes or [],
            distance=distance,
            alpha=alpha,
            models=models or [],
            perplexity=perplexity,
            dimensions=dimensions,
            preset=preset,
            sample=sample,
            everything=everything,
            compare=compare,
            sweep=sweep,
            seed=seed,
        )
    version = published(dataset, params, lake)
    # The name has the source only if one is set, as in `hasy-sum` or `mnist-mix-urdu-sum`.
    name = "-".join(filter(None, [version.open().summary.name, source, distance]))
    target = Location.parse(folder) if folder else open_lake(params, lake).maps(name)
    graph = graph_around(version, params, lake)
    saved_models = [SavedModel(Location.parse(model)) for model in settings.models]
    runner.run(graph, [Embed(name, settings, version, target, saved_models)])

    metrics = json.loads((target / "metrics.json").read())
    scores_by_map = {distance: metrics} | metrics.get("methods", {}) | metrics.get("perplexities", {})
    rows = []
    for title, scores in scores_by_map.items():
        cells = ["" if scores[key] is None else f"{scores[key]:.3f}" for key in _SCORES]
        rows.append((title, *cells))
    columns([("", *_SCORES), *rows])
    print(f"\nThe map of {metrics['rows']:,} rows and its pictures are in {target}.")


@commands.command()
def place(
    folder: Annotated[str, typer.Argument(metavar="MAP_DIR", help="The --out of `embed`.")],
    files: Annotated[
        list[str], typer.Argument(help="Images, strokes as .json, .jsonl or .inkml, folders of them, or rows' ids.")
    ],
    frame: FrameFlag = "auto",
    ink: InkFlag = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Print where new images or rows fall on a saved map, and the map's nearest image, parted by tabs."""
    from hasy_lake.maps import placing
    from hasy_lake.releases.version import Version
    from hasy_lake.storage import Location

    def open_dataset(name: str) -> Version:
        return published(name, params, lake).open().require_classes("a map")

    placed = placing.place(Location.parse(folder), files, open_dataset, ink, frame).round(3)
    for row in (placed.columns, *placed.itertuples(index=False)):
        print(*(one_line(str(cell)) for cell in row), sep="\t")
