"""A trained model as a release for the Hub, with its card."""

import io
import zipfile
from collections.abc import Mapping

from hasy_lake.catalog.entries import About
from hasy_lake.errors import LakeError
from hasy_lake.hub import markup, terms
from hasy_lake.lake.documents import as_json
from hasy_lake.lake.manifest import MANIFEST, Manifest, sha256
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.table import CARD
from hasy_lake.models import scores
from hasy_lake.models.runs import RunSummary, SavedModel, network_of
from hasy_lake.releases import gate
from hasy_lake.storage import Location

_UNPACKED = ("config.json", "metadata.json", "model.weights.h5")
"""The files of a .keras archive. Keras looks for them loose under an `hf://` address."""


def release(model: SavedModel, stated: Mapping[tuple[str, str], About], repository: str) -> gate.Release[RunSummary]:
    """Return the files to upload for a model, if the terms of all the sources that it learnt from allow it.

    `stated` is what params.yaml says of each source today, by the source's name and the digest of its files.
    """
    run = model.open()
    archive = zipfile.ZipFile(io.BytesIO(network_of(run)))
    summary = run.summary
    if not summary.trained_on or not run.manifest.shards:
        raise LakeError("it was saved without its sources' terms or its scores", "Train it again.", run.name)
    for path, fault in run.damaged().items():  # The first damaged file stops the release.
        raise LakeError(f"it differs from the manifest: {fault}", "Train it again.", f"{run.name}/{path}")
    restated = []  # These are the entries of `trained_on`, with the terms that params.yaml states today.
    sources: dict[str, About] = {}
    name_suffix = ""  # This sets a base model's source apart from a source of the same name in the model's own dataset.
    for dataset in summary.trained_on:
        stated_for_dataset = {name: about for (name, copy), about in stated.items() if dataset.copies.get(name) == copy}
        permitted = ", ".join(gate.permitted_among(dataset.sources, stated_for_dataset))
        way_out = (
            "A model cannot leave one out, even with --permitted-only: "
            f"train it on a dataset of the others, such as `permitted: {{sources: [{permitted}]}}`."
        )
        restated.append(
            dataset.model_copy(update={"sources": gate.admit(dataset.sources, stated_for_dataset, way_out)})
        )
        sources |= {name + name_suffix: about for name, about in restated[-1].sources.items()}
        name_suffix += ", of its base"

    written = {name: archive.read(name) for name in _UNPACKED} | terms.files(sources)
    written |= {"labels.json": as_json(summary.outputs), CARD: _card(run, sources, repository).encode()}
    manifest = Manifest[RunSummary](
        summary=summary.model_copy(update={"trained_on": restated}),
        shards=[],
        files=run.manifest.files | {path: sha256(data) for path, data in written.items()},
    )
    stored = {path: Location.parse(run.name) / path for path in run.manifest.files}
    message = f"Publish {summary.model}, trained on {summary.trained_on[0].name}"
    return gate.Release("model", message, manifest, stored, written | {MANIFEST: manifest.serialized()})


def _card(run: Snapshot[RunSummary], sources: Mapping[str, About], repository: str) -> str:
    """Return the text of a model's README.md, with its scores on the test rows."""
    summary, rows = run.summary, run.read(run.manifest.shards[0]).to_pandas()
    metadata = {
        "library_name": "keras",
        "pipeline_tag": "image-classification",
        **terms.metadata(sources),
        "tags": ["handwriting", "hasy-lake"],
    }
    return markup.card(
        __package__,
        "card.md.jinja",
        metadata,
        summary=summary,
        tests={"test": scores.classification(rows)} if summary.threshold is None else scores.verification(rows),
        sources=sources,
        repository=repository,
    )
