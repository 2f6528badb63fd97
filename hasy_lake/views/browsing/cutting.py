"""The params of a curated dataset that holds a filter's rows or a selection, with the decisions applied."""

import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ruamel.yaml import YAML

from hasy_lake.audit.decisions import Decision
from hasy_lake.errors import LakeError
from hasy_lake.params import Params, validate
from hasy_lake.views.browsing.dataset import Mask, OpenDataset
from hasy_lake.views.browsing.explorer import Explorer
from hasy_lake.views.browsing.filters import COLUMN_FACETS, Filter, Matches

MOST_IDS = 20_000
"""The most ids that a `where` lists."""
_MOST_CLASSES_UNASKED = 20
"""Rows of so few classes get `classes`, so that the new dataset has no empty ones."""


@dataclass(frozen=True)
class Cut:
    """One entry for `datasets`, and the number of rows that its dataset will have."""

    entry: dict[str, Any]
    rows: int

    def as_yaml(self, name: str, params: Path) -> str:
        """Return the entry as one line, indented as the entries of the `params` file are."""
        validate(Params, {"sources": {name: {}}})
        yaml, line = YAML(typ="safe", pure=True), io.StringIO()
        yaml.default_flow_style, yaml.sort_base_mapping_type_on_output, yaml.width = True, False, 1 << 30  # type: ignore[assignment]
        yaml.dump({name: self.entry}, line)
        typed = params.read_text(errors="replace") if params.is_file() else ""
        first_entry = re.search(r"^datasets:.*\n(?:\s*#.*\n|\s*\n)*( +)", typed, re.MULTILINE)
        return (first_entry[1] if first_entry else "  ") + line.getvalue().strip()[1:-1]


def cut(explorer: Explorer, chosen: Filter, selection: Sequence[int], credit: str | None, folder: Path) -> Cut:
    """Work out the entry for the rows of a `selection`, or for those that meet a filter if that is empty.

    With a `credit`, the entry also applies the file of corrections, by its path from the params file's `folder`.
    """
    dataset = explorer.dataset
    matches = Matches(explorer, chosen)
    entry: dict[str, Any] = {"from": dataset.name}
    decisions: dict[int, Decision] = {}
    if credit is not None and (decisions := explorer.decided().decisions):
        if misfits := explorer.decided().misfits:
            lines = ", ".join(map(str, misfits[:10])) + (" and more" if len(misfits) > 10 else "")
            cause = f"a build would refuse the lines that fit no row of `{dataset.name}` as it is now: {lines}"
            raise LakeError(cause, "Correct or remove them.", str(explorer.corrections))
        path = Path(os.path.relpath(explorer.corrections, folder)).as_posix()
        entry["corrections"] = {"path": path, "credit": credit, "apply": True}
    left = ~dataset.mask_of([position for position, each in decisions.items() if each.action == "drop"])
    changed = {position: each.label for position, each in decisions.items() if each.action == "relabel"}
    labels = None if dataset.lines else _relabelled(dataset, changed)

    wanted = dataset.mask_of(selection) if selection else matches.mask
    chosen_classes = chosen.facets.get("class")
    if labels is not None and chosen_classes and not selection:  # A relabelled row goes by its new class.
        wanted = matches.all_but("class") & np.isin(dataset.names, chosen_classes)[labels]
    if not (wanted := wanted & left).any():
        raise LakeError("no row would be left", "Choose other rows, or leave the decisions out.")

    # A build applies the corrections first. If they change a label or a text, a condition on it chooses other rows.
    terms = {name: term for name, term in _terms(dataset, chosen, bool(changed)) if matches.parts[name][wanted].all()}
    stated = np.logical_and.reduce([left, *(matches.parts[name] for name in terms)])
    names = []
    if labels is not None:
        classes = np.unique(labels[wanted])
        is_short = bool(chosen_classes) or len(classes) <= _MOST_CLASSES_UNASKED
        if is_short and len(classes) < len(np.unique(labels[left])):
            stated &= np.isin(labels, classes)
            names = [dataset.names[label] for label in classes]
    if conditions := _with_ids(dataset, list(terms.values()), wanted, stated & ~wanted):
        entry["where"] = " and ".join(conditions)
    if names:
        entry["classes"] = names
    return Cut(entry, int(wanted.sum()))


def _relabelled(dataset: OpenDataset, changed: dict[int, str]) -> NDArray[np.int32]:
    """Return each row's label, given the name of the new class for some positions."""
    labels, numbers = dataset.labels.copy(), {name: label for label, name in enumerate(dataset.names)}
    labels[list(changed)] = [numbers[name] for name in changed.values()]
    return labels


def _terms(dataset: OpenDataset, chosen: Filter, relabels: bool) -> list[tuple[str, str]]:
    """Return a condition for each part of a filter that the params can state as one, with the name of that part."""
    from hasy_lake.sql.conditions import Condition

    terms: list[tuple[str, str]] = [
        (facet, _is_in(COLUMN_FACETS[facet], values))
        for facet, values in chosen.facets.items()
        if values and facet in COLUMN_FACETS and facet != "class"
    ]
    if chosen.facets.get("finding") == ["leaked"]:
        terms.append(("finding", "leaked"))
    if where := chosen.where.strip():
        usable = set(dataset.table.column_names) - {"copies"}
        if relabels:
            usable -= {dataset.target.column, *dataset.target.named_columns, *dataset.rows.by_label}
        if usable.issuperset(Condition(where, dataset.columns.schema).columns) and "--" not in where:
            terms.append(("where", f"({where})" if re.search(r"\bor\b", where, re.IGNORECASE) else where))
    return terms


def _with_ids(dataset: OpenDataset, conditions: list[str], wanted: Mask, surplus: Mask) -> list[str]:
    """Narrow conditions that hold for `surplus` rows too, by listing those rows or the wanted ones."""
    if not surplus.any():
        return conditions
    listed = np.flatnonzero(min(wanted, surplus, key=np.count_nonzero))
    if len(listed) > MOST_IDS:
        cause = f"the params would have to list {len(listed):,} ids, and the limit is {MOST_IDS:,}"
        raise LakeError(cause, "Choose fewer rows, or choose them by a column or a condition.")
    ids = sorted(dataset.ids_at(listed.tolist()))
    return [_is_in("id", ids)] if wanted[listed[0]] else [*conditions, f"not {_is_in('id', ids)}"]


def _is_in(column: str, values: Sequence[str]) -> str:
    quoted = ["'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'" for value in values]
    return f"{column} = {quoted[0]}" if len(quoted) == 1 else f"{column} in ({', '.join(quoted)})"
