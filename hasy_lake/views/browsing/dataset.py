"""One build of a dataset, opened for many quick questions. It holds the rows' small columns, and none of their pixels.

A row is named by its position, which is its number in the order of the dataset's split table.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import MANIFEST, digest
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.targets import Texts
from hasy_lake.models import finished
from hasy_lake.models.finished import Finished
from hasy_lake.models.guesses import Guesses
from hasy_lake.params import Ink
from hasy_lake.pipeline import results
from hasy_lake.pipeline.freshness import is_result_of
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location
from hasy_lake.views.browsing.lines import Lines
from hasy_lake.views.browsing.pictures import Pictures

Mask = NDArray[np.bool_]
Positions = NDArray[np.int32]

_STORED = ["side", "source", "origin", "writer", "duplicate_group", "leaked", "copies"]
_COMMIT_POINTS = (MANIFEST, "metrics.json", "stamp.json")


class OpenDataset:
    """A dataset's latest build, with the audit and the guesses that belong to it."""

    def __init__(self, lake: Lake, name: str) -> None:
        self.lake, self.name = lake, name
        self.rows = results.rows_of(lake, name)
        self.target, self.names = self.rows.target, self.rows.names
        self.build = digest([self.rows.normalized.manifest.digest, self.rows.splits.manifest.digest])[:16]
        """A text that differs for a build with other rows, in which positions mean other rows too."""
        self.audit = results.audit_of(lake, name)
        self.guesses = results.guesses_of(lake, name)
        self.table = _small_columns(self.rows)
        """The columns that a `where` in the params may name, and `copies`."""
        self.published = results.published_of(lake, name) or _published_in_version_1(lake, name, self.table)
        self.pictures = Pictures(lake, self.rows, self.published, self.table["id"])
        self._codes: dict[str, tuple[Positions, pa.Array]] = {}
        self._likeliest: dict[str, pa.Table] = {}

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def labels(self) -> NDArray[np.int32]:
        self.target.require_classes("this view", self.name)
        return self.table["label"].to_numpy()

    @cached_property
    def lines(self) -> Lines | None:
        """What only a dataset of texts has, or None if this one has classes."""
        return Lines(self.rows, self.table, self.audited) if isinstance(self.target, Texts) else None

    @property
    def ink(self) -> Ink:
        if self.published:
            return self.published.summary.spec.ink
        provenance = self.rows.normalized.manifest.provenance
        return provenance.settings.get("ink", "dark") if provenance else "dark"

    def results_under(self, folder: Location, command: Literal["train", "embed"]) -> list[Finished]:
        """List the trainings or the maps in a folder that were made from this build."""
        own = (each for each in finished.under(folder, command) if each.metrics["dataset"] == self.name)
        return [each for each in own if self.published and is_result_of(each, self.published)]

    def ids_at(self, positions: Sequence[int] | Positions) -> list[str]:
        return self.table["id"].take(np.asarray(positions, np.int32)).to_pylist()

    def position_of(self, id: str) -> int:
        if (position := pc.index(self.table["id"], id).as_py()) < 0:
            raise LakeError(f"`{self.name}` has no row with the id `{id}`", "It may be of another dataset or build.")
        return position

    def positions_of(self, ids: pa.ChunkedArray | pa.Array) -> Positions:
        """Return the position of each id, or -1 for one that the dataset lacks."""
        return pc.index_in(ids, self.table["id"].combine_chunks()).fill_null(-1).to_numpy()

    def codes(self, column: str) -> tuple[Positions, pa.Array]:
        """Return a column as a number for each row, and the distinct values that those stand for, null among them."""
        if column not in self._codes:
            encoded = self.columns[column].combine_chunks().dictionary_encode(null_encoding="encode")
            self._codes[column] = encoded.indices.to_numpy(), encoded.dictionary
        return self._codes[column]

    @cached_property
    def shuffled(self) -> Positions:
        """Every position, in a random order that is always the same."""
        return np.random.default_rng(1).permutation(len(self)).astype(np.int32)

    @cached_property
    def judgement(self) -> pa.Table | None:
        """The best model's view of each row's label, or None if no model has guessed this build."""
        if not self.guesses:
            return None
        return self.guesses[0].rows(["predicted", "suggested", "probability", "doubt", "unusual"])

    @cached_property
    def columns(self) -> pa.Table:
        """`table`, with the best model's `guess`, `doubt` and `unusual` unless a source has columns of those names."""
        if self.judgement is None:
            return self.table
        added = {"guess": pa.array(self.names).take(self.judgement["predicted"])}
        added |= {name: self.judgement[name].cast(pa.float64()) for name in ("doubt", "unusual")}
        table = self.table
        for name, values in added.items():
            if name not in table.column_names and values.null_count < len(values):
                table = table.append_column(name, values)
        return table

    def likeliest(self, guesses: Guesses) -> pa.Table:
        """Return a model's likeliest labels for each row, and their probabilities."""
        if (model := guesses.summary.model) not in self._likeliest:
            self._likeliest[model] = guesses.rows(["top", "top_probabilities"])
        return self._likeliest[model]

    def audited(self, part: str) -> pa.Table | None:
        """Return one kind of the audit's findings, or None if there is no audit or it has found none."""
        if self.audit is None or not (shards := self.audit.manifest.part(part)):
            return None
        return pa.concat_tables(map(self.audit.read, shards))

    @cached_property
    def near_pairs(self) -> NDArray[np.int32]:
        """The positions of the two images of each pair that the audit found to be nearly identical."""
        if (pairs := self.audited("near-duplicates")) is None:
            return np.empty((0, 2), np.int32)
        return np.column_stack([self.positions_of(pairs[end]) for end in ("id1", "id2")])

    @cached_property
    def suggestions(self) -> dict[int, tuple[int, float]]:
        """For each row whose label a model doubts, the label that it suggests and its probability, by position."""
        if self.judgement is not None:
            doubts = self.judgement["doubt"].fill_null(0).to_numpy()
            positions = np.argsort(-doubts, kind="stable")[: self.guesses[0].summary.doubted].astype(np.int32)
            rows = self.judgement.take(positions)
        elif self.audit and (suspects := self.audited("suspects")) is not None:  # An earlier release kept no guesses.
            rows = suspects.sort_by("rank")[: self.audit.summary.doubted]
            positions = self.positions_of(rows["id"])
        else:
            return {}
        suggested = zip(rows["suggested"].to_pylist(), rows["probability"].to_pylist(), strict=True)
        return dict(zip(positions.tolist(), suggested, strict=True))

    @cached_property
    def findings(self) -> dict[str, Mask]:
        """Which rows have each kind of finding. A kind that takes an audit or a model is missing without it."""
        groups, hashes = self.codes("duplicate_group")
        targets = self.codes(self.target.column)[0]
        any_target = np.empty(len(hashes), np.int32)
        any_target[groups] = targets
        found = {}
        if self.guesses or (self.audit and self.audit.summary.model):
            found["doubted"] = self.mask_of(list(self.suggestions))
        found["conflicting"] = np.isin(groups, groups[any_target[groups] != targets])
        found["leaked"] = self.table["leaked"].to_numpy()
        found["duplicate"] = np.bincount(groups)[groups] > 1
        if self.audit:
            blank = self.audited("blank")
            listed = {"blank": [] if blank is None else blank["id"].to_pylist()}
            if self.lines:
                listed |= self.lines.findings()
            else:
                found["near-duplicate"] = np.isin(groups, groups[self.near_pairs])
            found |= {kind: self.mask_of(self.positions_of(pa.array(ids, pa.string()))) for kind, ids in listed.items()}
        return found

    def mask_of(self, positions: Sequence[int] | Positions) -> Mask:
        mask = np.zeros(len(self), bool)
        mask[np.asarray(positions, np.int32)] = True
        return mask


def _small_columns(rows: DatasetRows) -> pa.Table:
    stored = list(dict.fromkeys(["id", rows.target.column, *_STORED, *rows.carried]))
    table = pa.concat_tables(rows.read(number, stored) for number in rows.shards).combine_chunks()
    sides = table["side"]
    folds = pc.if_else(pc.starts_with(sides, "fold-"), pc.utf8_slice_codeunits(sides, len("fold-")), None)
    derived = {"label_name": rows.target.names_of(table)} if "label_name" in rows.target.named_columns else {}
    derived |= {"split": sides, "fold": folds.cast(pa.int32())}
    return pa.table({name: table[name] for name in stored if name != "side"} | derived)


def _published_in_version_1(lake: Lake, name: str, rows: pa.Table) -> Version | None:
    """Open a dataset that format version 1 published, if it has these rows with the same images, labels and splits.

    That version did not record which tables a dataset was published from.
    """
    found = lake.published(name).find()
    if found is None or found.manifest.format_version > 1:
        return None
    columns = ["id", "label", "duplicate_group"]
    published = {
        (*row, shard.assignment)
        for shard in found.manifest.part()
        for row in zip(*found.read(shard, columns).to_pydict().values(), strict=True)
    }
    is_same = published == set(zip(*rows.select([*columns, "split"]).to_pydict().values(), strict=True))
    return Version.at(lake.published(name).folder) if is_same else None


def datasets_in(lake: Lake) -> list[str]:
    """List the datasets that have been split."""
    paths = (path.partition("/") for path in (lake.root / "splits").files())
    return [name for name, _, file in paths if file == MANIFEST]


def revision_of(lake: Lake, dataset: str) -> str:
    """Return a text that changes with each commit of the dataset, its audit or its guesses, or of any model or map."""
    tables = [table(dataset).folder for table in (lake.normalized, lake.splits, lake.published, lake.audit)]
    markers = [(folder / MANIFEST).change_marker() for folder in tables if (folder / MANIFEST).exists()]
    for folder in (lake.guesses_for(dataset), lake.models(), lake.maps()):
        listed = sorted(folder.listing().markers.items())
        # The runs inside a training are left out, since they are committed one by one long before it ends.
        ended = (item for item in listed if item[0].count("/") == 1 or item[0].endswith("/stamp.json"))
        markers += [marker for path, marker in ended if path.endswith(_COMMIT_POINTS)]
    stamp = lake.published(dataset).stamp
    return digest([markers, stamp and stamp.exists() and stamp.change_marker()])[:16]
