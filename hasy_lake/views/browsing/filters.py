"""Choosing a dataset's rows, counting what each further choice would leave, and putting the rows in order."""

from collections.abc import Iterator
from functools import reduce
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from hasy_lake.errors import LakeError
from hasy_lake.views.browsing.answers import differences
from hasy_lake.views.browsing.dataset import Mask, OpenDataset, Positions
from hasy_lake.views.browsing.explorer import Explorer

COLUMN_FACETS = {
    "class": "label_name",
    "source": "source",
    "split": "split",
    "page": "page",
    "region": "region_type",
    "writer": "writer",
}
"""The facets that list the values of a column, each with that column."""
MOST_ALIKE = 500
"""The number of rows that `like` chooses."""

Sort = Literal["reading", "shuffle", "doubt", "unusual", "copies", "class", "shortest", "longest", "id"]


def column_facets_of(dataset: OpenDataset) -> dict[str, str]:
    """Return those of `COLUMN_FACETS` whose column the dataset has. A source's own `page` may be a number."""
    texts = {field.name for field in dataset.table.schema if pa.types.is_string(field.type)}
    return {facet: column for facet, column in COLUMN_FACETS.items() if column in texts}


def sorts_of(dataset: OpenDataset) -> list[Sort]:
    """List the orders that a dataset's rows can be put in. The first is the one that a gallery starts with."""
    if dataset.lines:
        return ["reading", "shuffle", "copies", "shortest", "longest", "id"]
    return ["shuffle", "doubt", "unusual", "copies", "class", "id"]


class Filter(BaseModel):
    """A choice of rows. A row must meet each field that is set, and of a list it must have any one value."""

    model_config = ConfigDict(extra="forbid")

    facets: dict[Literal["class", "source", "split", "page", "region", "writer", "finding", "decision"], list[str]] = {}
    where: str = ""
    text: str = Field("", max_length=1000)
    """A piece of text that a line's transcription must have."""
    model: str = ""
    """A model. Unless `versus` is set, the rows are those that it misreads."""
    taken_for: str = ""
    """The class that `model` takes the rows for."""
    versus: str = ""
    """A second model. The rows are those for which the two give different answers."""
    right: Literal["", "first", "second", "neither"] = ""
    """Which of those two models is right."""
    map: str = ""
    lasso: list[tuple[FiniteFloat, FiniteFloat]] = Field([], max_length=1000)
    """The corners of an outline on `map`."""
    like: str = ""
    """The id of a row. The rows are that one and those most like it, the nearest first."""


class Matches:
    """The rows of a dataset that meet a filter."""

    def __init__(self, explorer: Explorer, chosen: Filter) -> None:
        self._explorer, self._dataset, self._filter = explorer, explorer.dataset, chosen
        self._column_facets = column_facets_of(self._dataset)
        self._alike = self._most_alike() if chosen.like else None
        self.parts: dict[str, Mask] = dict(self._parts())
        """The rows that meet each part of the filter, by the name of its field or facet."""
        self.mask = self.all_but(None)

    def counts(self) -> dict[str, list[tuple[str, int]]]:
        """For each facet, count the rows with each value, among those that meet all the rest of the filter."""
        counts = {}
        for facet, column in self._column_facets.items():
            codes, values = self._dataset.codes(column)
            numbers = np.bincount(codes[self.all_but(facet)], minlength=len(values)).tolist()
            counts[facet] = [pair for pair in zip(values.to_pylist(), numbers, strict=True) if pair[0] is not None]
        for facet in ("finding", "decision"):
            others = self.all_but(facet)
            counts[facet] = [(value, np.count_nonzero(mask & others)) for value, mask in self._masks(facet).items()]
        return {facet: [(value, int(count)) for value, count in pairs] for facet, pairs in counts.items()}

    def in_order(self, sort: Sort) -> Positions:
        dataset = self._dataset
        if sort not in sorts_of(dataset):
            raise LakeError(f"the rows of `{dataset.name}` have no order `{sort}`", "Choose another.")
        if self._alike is not None:
            return self._alike[self.mask[self._alike]]
        if (lines := dataset.lines) and sort in ("reading", "shortest", "longest"):
            positions = lines.reading_order[self.mask[lines.reading_order]]
            weight = {"reading": 0, "shortest": 1, "longest": -1}[sort]
            return positions[np.argsort(weight * lines.lengths[positions], kind="stable")]
        positions = dataset.shuffled[self.mask[dataset.shuffled]]
        if sort == "shuffle":
            return positions
        if sort == "id":
            return positions[pc.sort_indices(dataset.table["id"].take(positions)).to_numpy()]
        if sort == "class":
            return positions[np.argsort(dataset.labels[positions], kind="stable")]
        if sort == "copies":
            # A pair of near-duplicates goes where the earlier of its two images does.
            groups = dataset.codes("duplicate_group")[0]
            together = np.arange(groups.max() + 1)
            np.minimum.at(together, groups[dataset.near_pairs], groups[dataset.near_pairs].min(axis=1, keepdims=True))
            keys = together[groups[positions]]
            return positions[np.lexsort([groups[positions], keys, -np.bincount(keys)[keys]])]
        if dataset.judgement is not None:
            scores = dataset.judgement[sort].fill_null(-1).to_numpy()
        else:  # An audit of an earlier release lists only its suspects, in the order of their ranks.
            scores = np.zeros(len(dataset))
            scores[list(dataset.suggestions)] = np.arange(len(dataset.suggestions), 0, -1)
        return positions[np.argsort(-scores[positions], kind="stable")]

    def all_but(self, part: str | None) -> Mask:
        """Mark the rows that meet the filter, apart from one of its `parts`."""
        masks = (mask for name, mask in self.parts.items() if name != part)
        return reduce(np.logical_and, masks, np.ones(len(self._dataset), bool))

    def _parts(self) -> Iterator[tuple[str, Mask]]:
        dataset, chosen = self._dataset, self._filter
        for facet, wanted in chosen.facets.items():
            if wanted and facet in self._column_facets:
                codes, values = dataset.codes(COLUMN_FACETS[facet])
                yield facet, pc.is_in(values, pa.array(wanted)).to_numpy(zero_copy_only=False)[codes]
            elif wanted and facet in COLUMN_FACETS:
                raise LakeError(f"the rows of `{dataset.name}` have no {facet}", "Clear the filter.")
            elif wanted:
                masks = (mask for value, mask in self._masks(facet).items() if value in wanted)
                yield facet, reduce(np.logical_or, masks, dataset.mask_of([]))
        if chosen.where.strip():
            yield "where", self._explorer.meeting(chosen.where)
        if chosen.text:
            yield "text", self._by_text()
        if chosen.model:
            yield "model", self._by_models()
        if chosen.lasso:
            yield "lasso", self._explorer.map(chosen.map).inside(chosen.lasso)
        if self._alike is not None:
            yield "like", dataset.mask_of(self._alike)

    def _masks(self, facet: str) -> dict[str, Mask]:
        """Return the rows that have each finding, or each decision."""
        if facet == "finding":
            return self._dataset.findings
        decisions = self._explorer.decisions()
        masks = {"undecided": ~self._dataset.mask_of(list(decisions))}
        for action in ("keep", "relabel", "drop"):
            masks[action] = self._dataset.mask_of([row for row, each in decisions.items() if each.action == action])
        return masks

    def _by_text(self) -> Mask:
        if (lines := self._dataset.lines) is None:
            raise LakeError(f"the rows of `{self._dataset.name}` have no texts to search", "Clear the filter.")
        corrected = {position: each.label for position, each in self._explorer.decisions().items() if each.label}
        return lines.having(self._filter.text, corrected)

    def _by_models(self) -> Mask:
        dataset, chosen = self._dataset, self._filter
        model = self._explorer.model(chosen.model)
        if chosen.versus:
            by_winner = differences(dataset, model, self._explorer.model(chosen.versus))
            return by_winner[chosen.right] if chosen.right else reduce(np.logical_or, by_winner.values())
        if chosen.taken_for:
            return model.wrong(dataset) & (np.array(dataset.names) == chosen.taken_for)[model.predicted]
        return model.wrong(dataset)

    def _most_alike(self) -> Positions:
        alike = self._explorer.similar.to_id(self._filter.like, MOST_ALIKE - 1)
        return self._dataset.positions_of(pa.array([self._filter.like, *(id for id, _ in alike)]))
