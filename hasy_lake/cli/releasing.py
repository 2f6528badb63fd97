"""The commands that take a finished dataset or model: upload it, compare it, check it, export it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hasy_lake.cli.display import columns
from hasy_lake.cli.options import PARAMS, VERSION_FORMS, LakeUri, ParamsFile, open_graph, open_lake, published
from hasy_lake.errors import LakeError

if TYPE_CHECKING:
    from hasy_lake.models.sharing import Stated
    from hasy_lake.releases.diff import Difference
    from hasy_lake.releases.push import Outcome

commands = typer.Typer()

_EXAMPLES = 10
_NOT_SENT = "This was a dry run: nothing was sent."

Repository = Annotated[str, typer.Argument(metavar="USER/NAME")]
Tag = Annotated[str | None, typer.Option(help="A tag to put on this version. A tag is never moved.")]
Private = Annotated[bool, typer.Option("--private", help="Create a private repository, and refuse a public one.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and send nothing.")]


@commands.command()
def push(
    dataset: str,
    repository: Repository,
    tag: Tag = None,
    private: Private = False,
    dry_run: DryRun = False,
    permitted_only: Annotated[
        bool, typer.Option("--permitted-only", help="Leave out the sources that may not be redistributed.")
    ] = False,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Upload a published dataset to the Hugging Face Hub. Readers get the old version or the new, never a part."""
    from hasy_lake.pipeline.freshness import Cause
    from hasy_lake.releases import gate, push
    from hasy_lake.releases.remote import Repository as HubRepository
    from hasy_lake.releases.version import Version

    graph = open_graph(params, lake)
    # A change of terms alone needs no new build, because the release takes the terms from params.yaml.
    graph.require_current(graph.select("publish", [dataset]), lambda cause: cause != Cause("setting", "terms"))
    stated = {name: source.about for name, source in graph.project.sources.items()}
    version = Version.at(graph.project.lake.published(dataset).folder)
    release = gate.release(version, stated, permitted_only, HubRepository(repository, "dataset").address)
    outcome = push.push(release, repository, tag, private, dry_run)

    _show_changes(outcome, repository)
    if withheld := release.manifest.summary.withheld:
        print(f"Left out for their terms: {', '.join(withheld)}.")
    if release.manifest.summary.spec.repo != repository:
        print(f"Give the dataset `repo: {repository}`, and its card's example will load it from the Hub.")
    print(_NOT_SENT if dry_run else f"  load_dataset({repository!r}, revision={tag or outcome.commit!r})")


@commands.command()
def push_model(
    model: Annotated[str, typer.Argument(metavar="DIR", help="The --out of `train`, or one of its runs.")],
    repository: Repository,
    tag: Tag = None,
    private: Private = False,
    dry_run: DryRun = False,
    permitted_only: Annotated[
        bool, typer.Option("--permitted-only", help="This has no effect, since a model cannot leave a source out.")
    ] = False,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Upload a trained model and its card to the Hugging Face Hub, as one commit."""
    from hasy_lake.models import sharing
    from hasy_lake.models.runs import SavedModel
    from hasy_lake.releases import push
    from hasy_lake.storage import Location

    release = sharing.release(SavedModel(Location.parse(model)), _stated_terms(params, lake), repository)
    outcome = push.push(release, repository, tag, private, dry_run)
    _show_changes(outcome, repository)
    if permitted_only:
        print("--permitted-only left nothing out: a model is pushed only if all of its sources may be redistributed.")
    print(_NOT_SENT if dry_run else f"  hasy_lake.load_model({repository!r}, revision={tag or outcome.commit!r})")


@commands.command()
def diff(
    old: Annotated[str, typer.Argument(help=f"The earlier version: {VERSION_FORMS}")],
    new: Annotated[str, typer.Argument(help="The later version, in any of the same forms.")],
    everything: Annotated[bool, typer.Option("--all", help=f"List every change, not the first {_EXAMPLES}.")] = False,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Count the rows added, removed, relabelled, changed in pixels and moved between splits."""
    from hasy_lake.releases.diff import diff

    _show_difference(diff(published(old, params, lake).open(), published(new, params, lake).open()), everything)


@commands.command()
def verify(
    targets: Annotated[list[str] | None, typer.Argument(help=f"{VERSION_FORMS} By default, the whole lake.")] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Check every file against its manifest."""
    from hasy_lake.views.verify import verify

    faults = 0
    for verdict in verify(targets or [], lambda: open_lake(params, lake)):
        faults += len(verdict.faults)
        for path, fault in verdict.faults.items():
            typer.secho(f"damaged  {verdict.name}/{path}: {fault}", fg="red")
        if not verdict.faults:
            print(f"ok       {verdict.name} ({verdict.files} files)")
    if faults:
        cause = f"{faults} {'file differs' if faults == 1 else 'files differ'} from the manifest"
        raise LakeError(cause, "Build again, or restore them (`dvc pull`, or push again).")


@commands.command()
def export(
    dataset: Annotated[
        str,
        typer.Argument(metavar="DATASET|MODEL", help=f"{VERSION_FORMS} For onnx, a model as `predict` takes it."),
    ],
    format: Annotated[Literal["idx", "npz", "pairs", "onnx"], typer.Option(case_sensitive=False)],
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write the files into.")],
    config: Annotated[str | None, typer.Option(help="The fold, language or source to export.")] = None,
    compress: Annotated[bool, typer.Option("--gzip/--no-gzip", help="Whether to compress IDX files.")] = True,
    force: Annotated[bool, typer.Option("--force", help="Replace a different export that is in DIR.")] = False,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Write a dataset as MNIST's IDX files, as npz files or as pairs of a PNG and its text, or a model as ONNX."""
    from hasy_lake.releases import export, pairs

    if format == "onnx":
        if config or not compress:
            raise LakeError(f"{'--config' if config else '--no-gzip'} does not go with a model", "Leave it out.")
        _export_model(dataset, folder, force, _stated_terms(params, lake))
        return
    version = published(dataset, params, lake).open()
    if format == "pairs":
        if not compress:
            raise LakeError("--no-gzip does not go with pairs", "Leave it out.")
        for written, count in pairs.export(version, config, folder, force).items():
            print(f"{written}: {count:,} pairs")
        return
    version.require_classes(f"`--format {format}`")
    files = export.idx_files(version, config, compress) if format == "idx" else export.npz_files(version, config)
    export.save(files, folder, force)
    print(*(str(folder / name) for name in files), sep="\n")
    if any("-idx1-int" in name for name in files):
        count = len(version.summary.names)
        typer.echo(f"{count} labels do not fit a byte, so they are 32-bit integers (IDX type 0x0C).", err=True)


def _export_model(model: str, folder: Path, force: bool, stated: "Stated") -> None:
    from hasy_lake.models import sharing
    from hasy_lake.models.runs import open_run
    from hasy_lake.releases import export

    run = open_run(model)

    def convert() -> bytes:
        from hasy_lake.training.saving import KerasClassifier

        return KerasClassifier.of(run).as_onnx()

    files = sharing.onnx_files(run, stated, convert)
    export.save(files, folder, force)
    print(*(str(folder / name) for name in files), sep="\n")


def _stated_terms(params: Path, lake: str | None) -> "Stated":
    """Return what the params file, if there is one, says of each source that the lake has read."""
    # A model may come from another workspace. So the params speak for a source only if its files are the same too.
    stated = {}
    if params != PARAMS or params.exists():
        project = open_graph(params, lake).project
        for name, source in project.sources.items():
            if raw := project.lake.raw(name).find():
                stated[name, raw.summary.copy_read.digest] = source.about
    return stated


def _show_changes(outcome: "Outcome", repository: str) -> None:
    """Print each path that a push changes, after the word `add`, `replace` or `delete`."""
    for action, paths in vars(outcome.changes).items():
        for path in paths:
            print(f"{action:<8}{path}")
    if not outcome.changes:
        print(f"Nothing changed: {repository} already holds this version.")


def _show_difference(difference: "Difference", everything: bool) -> None:
    from hasy_lake.releases.diff import KINDS, RARE_KINDS

    changes = difference.changes
    kinds = [*KINDS, *(kind for kind in RARE_KINDS if (changes["kind"] == kind).any())]
    counts = [(source, *map("{:,}".format, difference.counts(source, kinds))) for source in difference.sources]
    columns([("source", *kinds), *counts])
    print()
    if changes.empty:
        print("No row differs.")
    else:
        shown = changes if everything else changes.head(_EXAMPLES)
        columns([("change", "id", "old", "new"), *shown[["kind", "id", "old", "new"]].itertuples(index=False)])
        if len(shown) < len(changes):
            print(f"and {len(changes) - len(shown):,} more; --all lists them.")
    for note in difference.notes:
        print(note)
