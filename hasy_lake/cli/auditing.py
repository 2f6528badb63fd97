"""The commands that show what is in a dataset, and what is wrong with it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from hasy_lake.cli.display import columns, one_line
from hasy_lake.cli.options import PARAMS, LakeUri, Master, Names, ParamsFile, is_bare, open_graph, open_lake
from hasy_lake.errors import LakeError

if TYPE_CHECKING:
    from hasy_lake.lake.paths import Lake

commands = typer.Typer()

Folders = list[str] | None


@commands.command()
def audit(
    datasets: Names = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The training, of any dataset, that judges. By default, the lake's best."),
    ] = None,
    master: Master = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Find duplicates, leaks, conflicts, blanks and doubtful labels or texts, and take the dataset's statistics."""
    from hasy_lake.pipeline import runner
    from hasy_lake.storage import Location

    graph = open_graph(params, lake)
    steps = [replace(step, model=model and Location.parse(model)) for step in graph.select("audit", datasets)]  # type: ignore[call-arg]
    graph.require_current([before for step in steps for before in graph.before(step)])
    runner.run(graph, steps, master)
    for step in steps:
        _show_audit(graph.project.lake, step.name)


def _show_audit(lake: "Lake", name: str) -> None:
    """Print an audit's counts, what it can say of the labels, and its warnings."""
    from hasy_lake.audit import judging

    table = lake.audit(name)
    summary = table.open().summary
    counts = {"rows": summary.rows, "distinct": summary.distinct} | summary.checked
    lines = [(heading.replace("_", " "), f"{count:,}") for heading, count in counts.items()]
    if summary.model:
        lines.append(("doubted labels", f"{summary.doubted:,}"))
        lines.append(("suspects", f"{summary.counts.suspects:,} listed for review"))
    elif summary.classes:
        lines.append(("suspects", "not checked"))
    print()
    columns([(name, ""), *lines])
    print("", *map(one_line, judging.remarks(name, summary, lake.splits(name).open().summary)), sep="\n")
    if caveat := judging.caveat(name, summary):
        typer.secho(f"\n{one_line(caveat)}", fg="yellow")
    for warning in summary.balance:
        print(f"\n{name}: {warning.cause}. {warning.fix}")
    print(f"\nThe tables are in {table.folder}. `hasy-lake report` shows them with the images.")


@commands.command()
def guess(
    dataset: str,
    models: Annotated[
        Folders,
        typer.Option("--model", metavar="DIR", help="A training to use. By default, each that the lake has of it."),
    ] = None,
    master: Master = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Store a model's guesses, features and doubt for every row of a dataset, as a table for `sql`."""
    from hasy_lake.lake import targets
    from hasy_lake.lake.inventory import sql_name
    from hasy_lake.pipeline import results, runner
    from hasy_lake.steps.guess import Guess
    from hasy_lake.storage import Location

    graph = open_graph(params, lake)
    opened = graph.project.lake
    [chosen] = graph.project.pick_datasets([dataset])
    targets.of(chosen.spec).require_classes("a model's guess", dataset)
    graph.require_current(graph.select("split", [dataset]))
    folders = dict.fromkeys(map(Location.parse, models or []))
    trainings = [results.named_classifier(opened, dataset, folder) for folder in folders]
    if len({training.name for training in trainings}) < len(trainings):
        raise LakeError("two of the models' folders have one name, which their tables would share", "Rename one.")
    if not (trainings := trainings or results.classifiers(opened, dataset)):
        fix = f"Run `hasy-lake train {dataset}`, or name a model of another dataset with `--model DIR`."
        raise LakeError(f"no model has been trained on this build of `{dataset}`", fix)
    steps = [Guess.of(opened, chosen, training) for training in trainings]
    runner.run(graph, steps, master)
    lines = []
    for summary in (step.writes(opened).open().summary for step in steps):
        counts = (f"{count:,}" for count in (summary.rows, summary.judged, summary.doubted))
        lines.append((sql_name(f"guesses_{dataset}_{summary.model}"), *counts))
    print()
    columns([("table", "rows", "judged", "doubted"), *lines])


@commands.command()
def report(
    datasets: Names = None,
    file: Annotated[
        str | None, typer.Option("--out", metavar="FILE", help="The page to write. By default, it goes in the lake.")
    ] = None,
    models: Annotated[
        Folders, typer.Option("--model", metavar="DIR", help="Also show the training in this folder.")
    ] = None,
    maps: Annotated[Folders, typer.Option("--map", metavar="DIR", help="Also show the map in this folder.")] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Write one self-contained HTML page about all that has been made."""
    from hasy_lake.pipeline import runner
    from hasy_lake.steps.report import page_of
    from hasy_lake.storage import Location

    model_folders = [Location.parse(folder) for folder in models or []]
    map_folders = [Location.parse(folder) for folder in maps or []]
    if is_bare(params, lake):
        bare = open_lake(params, lake)
        target = Location.parse(file) if file else bare.report
        names = datasets or bare.names_in("splits")
        # Without params, no source allows a warning, and no dataset is known to be stale.
        nothing_allowed = dict.fromkeys(bare.names_in("raw"), ())
        target.write(page_of(bare, nothing_allowed, dict.fromkeys(names), model_folders, map_folders))
        print(f"The report is {target}")
        return
    graph = open_graph(params, lake)
    project = graph.project
    target = Location.parse(file) if file else project.lake.report
    if datasets or file or models or maps:  # The report step makes only the whole lake's page, in its usual place.
        chosen = project.pick_datasets(datasets)
        sources = [source.name for dataset in chosen for source in dataset.sources] if datasets else project.sources
        allowed = {name: project.sources[name].params.allow for name in sources}
        stale = {dataset.name: graph.staleness(graph.select("publish", [dataset.name])) for dataset in chosen}
        target.write(page_of(project.lake, allowed, stale, model_folders, map_folders))
    else:
        runner.run(graph, graph.select("report"))
    print(f"The report is {target}")


@commands.command()
def review(
    dataset: str,
    file: Annotated[
        str | None, typer.Option("--out", metavar="FILE", help="The page to write. By default, it goes in the lake.")
    ] = None,
    most: Annotated[int, typer.Option("--limit", min=1, help="The most findings to show.")] = 2000,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Write one offline page for deciding on doubted labels, conflicts and blanks. It saves a corrections file."""
    from hasy_lake.lake import targets
    from hasy_lake.pipeline import runner
    from hasy_lake.steps.audit import Audit
    from hasy_lake.storage import Location
    from hasy_lake.views import review

    if not is_bare(params, lake):
        graph = open_graph(params, lake)
        [step] = graph.select("audit", [dataset])
        assert isinstance(step, Audit)
        review.require_classes(targets.of(step.dataset.spec), dataset)
        graph.require_current(graph.before(step))
        # Running a current audit would only take the lock, and keep the review from opening beside a build.
        steps = [step.for_review(graph.project.lake)]
        if graph.staleness(steps):
            runner.run(graph, steps)
    opened = open_lake(params, lake)
    page, count = review.render(opened, dataset, most)
    target = Location.parse(file) if file else opened.report.parent / f"review-{dataset}.html"
    target.write(page)
    print(f"{min(count, most):,} of {count:,} findings are in {target}")


@commands.command()
def explain(
    id: Annotated[str, typer.Argument(help="The row's id, or just its end if only one row's id ends so.")],
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Show a row's origin, its image at each step, its split and its flags."""
    from hasy_lake.cli import drawing
    from hasy_lake.views import explain

    for stage in explain.explain(open_lake(params, lake), id):
        height, width = stage.image.shape
        columns([(stage.title, f"{width} x {height} pixels"), *stage.lines])
        print(drawing.as_text(stage.image), end="\n\n")
