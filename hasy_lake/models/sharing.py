"""A trained model as it leaves the lake, with its card: a release for the Hub, or an ONNX file in a folder."""

import io
import logging
import zipfile
from collections.abc import Callable, Mapping

from hasy_lake.catalog.entries import About
from hasy_lake.errors import LakeError
from hasy_lake.hub import bibtex, markup, terms
from hasy_lake.lake.documents import as_json
from hasy_lake.lake.manifest import MANIFEST, Manifest, sha256
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.table import CARD
from hasy_lake.models import scores
from hasy_lake.models.network import INPUT, KERAS, NetworkFile
from hasy_lake.models.runs import ImageForm, RunSummary, SavedModel, TrainedOn
from hasy_lake.releases import gate
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

Stated = Mapping[tuple[str, str], About]
"""What params.yaml says of each source today, by the source's name and the digest of its files."""

_UNPACKED = ("config.json", "metadata.json", "model.weights.h5")
"""The files of a .keras archive. Keras looks for them loose under an `hf://` address."""


def release(model: SavedModel, stated: Stated, repository: str) -> gate.Release[RunSummary]:
    """Return the files to upload for a model, if the terms of all the sources that it learnt from allow it."""
    run = model.open()
    archive = zipfile.ZipFile(io.BytesIO(NetworkFile.of(run, [KERAS]).read(run)))
    summary = run.summary
    if not summary.trained_on or not run.manifest.shards:
        raise LakeError("it was saved without its sources' terms or its scores", "Train it again.", run.name)
    for path, fault in run.damaged().items():  # The first damaged file stops the release.
        raise LakeError(f"it differs from the manifest: {fault}", "Train it again.", f"{run.name}/{path}")
    restated = _admitted(summary.trained_on, stated)

    written = {name: archive.read(name) for name in _UNPACKED} | _descriptions(summary)
    written |= _card_and_terms(run, restated, repository)
    if (network := NetworkFile.of(run)).is_onnx:
        written["model.onnx"] = network.read(run)
    manifest = Manifest[RunSummary](
        summary=summary.model_copy(update={"trained_on": restated}),
        shards=[],
        files=run.manifest.files | {path: sha256(data) for path, data in written.items()},
    )
    stored = {path: Location.parse(run.name) / path for path in run.manifest.files}
    message = f"Publish {summary.model}, trained on {summary.trained_on[0].name}"
    return gate.Release("model", message, manifest, stored, written | {MANIFEST: manifest.serialized()})


def onnx_files(run: Snapshot[RunSummary], stated: Stated, convert: Callable[[], bytes]) -> dict[str, bytes]:
    """Return the files of `export --format onnx` by their names, if the terms of the model's sources allow it.

    `convert` makes the ONNX file of a model that was saved without one.
    """
    network = NetworkFile.of(run)
    files = _descriptions(run.summary)
    if run.summary.trained_on:
        files |= _card_and_terms(run, _admitted(run.summary.trained_on, stated), None)
    else:
        log.warning("The model was saved without its sources' terms. Look those up before you pass it on.")
    return {"model.onnx": network.read(run) if network.is_onnx else convert()} | files


def _admitted(trained_on: list[TrainedOn], stated: Stated) -> list[TrainedOn]:
    """Return a model's datasets with the terms that are stated today, or fail if a source may not be shared."""
    restated = []
    for dataset in trained_on:
        stated_for_dataset = {name: about for (name, copy), about in stated.items() if dataset.copies.get(name) == copy}
        permitted = ", ".join(gate.permitted_among(dataset.sources, stated_for_dataset))
        way_out = (
            "A model cannot leave one out, even with --permitted-only: "
            f"train it on a dataset of the others, such as `permitted: {{sources: [{permitted}]}}`."
        )
        restated.append(
            dataset.model_copy(update={"sources": gate.admit(dataset.sources, stated_for_dataset, way_out)})
        )
    return restated


def _descriptions(summary: RunSummary) -> dict[str, bytes]:
    """Return the files from which a program learns what the network takes, and what its outputs stand for."""
    inputs = summary.inputs
    described = {
        "name": INPUT,
        "dtype": "uint8",
        "shape": ["batch", inputs.size, inputs.size],
        "size": inputs.size,
        "ink": inputs.ink,
        "paper": 255 if inputs.ink == "dark" else 0,
        "recipe": inputs.recipe,
        "preparation": _preparation(inputs),
    }
    return {"labels.json": as_json(summary.outputs), "input.json": as_json(described)}


def _preparation(inputs: ImageForm) -> str:
    """Say in words how an image is brought to the model's size."""
    if inputs.recipe != "center" and not inputs.fit_ink:
        return "An image of another size is resized by bilinear interpolation, so crop it as the dataset's images are."
    box, contrast = round(inputs.size * 20 / 28), ", at full contrast" if inputs.fit_ink else ""
    return (
        f"An image is cropped to its ink, fitted into {box} pixels with its aspect kept, and centred by mass{contrast}."
    )


def _card_and_terms(run: Snapshot[RunSummary], trained_on: list[TrainedOn], repository: str | None) -> dict[str, bytes]:
    """Return a model's README.md, and its LICENSE if it needs one. An exported model has no `repository`."""
    sources: dict[str, About] = {}
    name_suffix = ""  # This sets a base model's source apart from a source of the same name in the model's own dataset.
    for dataset in trained_on:
        sources |= {name + name_suffix: about for name, about in dataset.sources.items()}
        name_suffix += ", of its base"
    return terms.files(sources) | {CARD: _card(run, sources, repository).encode()}


def _card(run: Snapshot[RunSummary], sources: Mapping[str, About], repository: str | None) -> str:
    """Return the text of a model's README.md, with its scores on the test rows."""
    summary = run.summary
    tests: scores.Scores = {}
    if run.manifest.shards:  # A model from the Hub comes without its predictions.
        rows = run.read(run.manifest.shards[0]).to_pandas()
        tests = {"test": scores.classification(rows)} if summary.threshold is None else scores.verification(rows)
    metadata = {
        "library_name": "keras" if repository else "onnx",
        "pipeline_tag": "image-classification",
        **terms.metadata(sources),
        "tags": ["handwriting", "hasy-lake"],
    }
    return markup.card(
        __package__,
        "card.md.jinja",
        metadata,
        summary=summary,
        tests=tests,
        sources=sources,
        bibtex=bibtex.entries(sources),
        repository=repository,
        has_onnx=repository is None or NetworkFile.of(run).is_onnx,
        preparation=_preparation(summary.inputs),
    )
