"""A file of corrections: somebody's list of wrong labels or texts, and of rows to drop."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Self

from hasy_lake.audit import correction_cells
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError, blame
from hasy_lake.labels.spelling import spelt_as
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.lake.targets import Target, Texts
from hasy_lake.params import did_you_mean

log = logging.getLogger(__name__)

MAX_LINES = 100_000
DROP = -1
"""The suggested label of a row that is to be dropped."""
_LINES_SHOWN = 20


def short_forms(id: str) -> Iterator[str]:
    """Yield the ways in which a person may write an id: whole or from any slash on, with or without its extension.

    For `mine/a.png`, they are `mine/a.png`, `mine/a`, `a.png` and `a`.
    """
    while id:
        yield id
        if (stem := id.rpartition(".")[0]) and "/" not in id[len(stem) :]:
            yield stem
        id = id.partition("/")[2]


def bare_name(typed: str) -> str:
    """Return the name of a PNG file without its folder and extension, or an empty text if `typed` names no PNG.

    HASY's ids are made of such names, and a person may write the file's whole path instead.
    """
    return PurePosixPath(typed).stem if typed.lower().endswith(".png") else ""


def _label(typed: str, names: Container[str]) -> str:
    """Return a typed label as the dataset spells it.

    `review` puts an apostrophe before a label that a spreadsheet would take for a formula, and that is removed.
    """
    return spelt_as(typed if typed in names else typed.removeprefix("'"), names)


def warn_of_undecided(listed: CorrectionsFile, dataset: str, target: Target) -> None:
    """Warn of the lines that have only an id. Such a line means `drop`, but its writer may have meant `keep`."""
    cells = correction_cells.of_texts(listed) if isinstance(target, Texts) else correction_cells.of_labels(listed)
    with blame(file=str(listed.path)):
        numbers = [str(number) for number, (_, suggested, *_, action) in cells if not (suggested or action)]
    if not numbers:
        return
    lines = f"line {numbers[0]}" if len(numbers) == 1 else f"lines {', '.join(numbers[:_LINES_SHOWN])}"
    if len(numbers) > _LINES_SHOWN:
        lines += f" and {len(numbers) - _LINES_SHOWN:,} more"
    effect = "Such a line drops its row" if listed.apply else "Such a line would drop its row under `apply: true`"
    fix = "Write `keep` or `drop` for it in a column headed `action`."
    log.warning("%s: %s has no suggestion and no action on %s. %s. %s", dataset, listed.path.name, lines, effect, fix)


class _Line(NamedTuple):
    """One line of a file of corrections, without its id."""

    number: int
    given: str
    """The name of the label that the line says the row has. It is empty if the line does not say."""
    suggested: int | None
    """A place in the corrections' `names`, `DROP`, or None for a row that was looked at and is kept as it is."""


def _checked_action(number: int, id: str, suggested: str, file: str, action: str) -> str:
    """Return a line's action in lower case, or refuse the line if its cells do not agree."""
    action = action.lower()
    if action not in ("keep", "relabel", "drop"):
        raise LakeError(f"line {number} has the action `{action}`", "Write keep, relabel or drop.")
    if file and set(short_forms(id)).isdisjoint(short_forms(file)):
        raise LakeError(f"line {number} names both `{id}` and `{file}`", "Remove one of those columns.")
    if action == "relabel" and not suggested:
        raise LakeError(f"line {number} says `relabel`, and suggests no label", "Fill in its suggestion.")
    return action


def _add_line(lines: dict[str, _Line], id: str, number: int, given: str, action: str, suggested: int | None) -> None:
    """Add a line to those that are read, unless an earlier one says the same of its id."""
    line = _Line(number, given, {"relabel": suggested, "drop": DROP, "keep": None}[action])
    earlier = lines.setdefault(id, line)
    if earlier.suggested != line.suggested:
        raise LakeError(f"lines {earlier.number} and {number} disagree about `{id}`", "Remove one of them.")
    if len(lines) > MAX_LINES:
        raise LakeError(f"it is past the limit of {MAX_LINES:,} lines", "Publish such labels as a source.")


@dataclass(frozen=True)
class Corrections:
    """The lines of a file of corrections, to be matched with a dataset's rows."""

    file: str
    lines: dict[str, _Line]
    """The lines, by the id that each gives, as it was typed."""
    names: Sequence[str]
    """What a line may suggest: the name of each label, or each text that the file suggests."""
    former_ids: dict[str, str] = field(default_factory=dict)
    """For each private row that a line names by its former id, that former id, by the row's id today."""
    model_labelled: Sequence[str] = ()
    """The sources whose labels are a model's. Those change with the model, and a decision must outlast them."""

    @classmethod
    def read(cls, listed: CorrectionsFile, names: Sequence[str]) -> Self:
        """Read and check a file of corrections for a dataset whose labels have these `names`."""
        labels = {name: label for label, name in enumerate(names)}
        lines: dict[str, _Line] = {}
        with blame(file=str(listed.path)):
            for number, (id, suggested, given, file, action) in correction_cells.of_labels(listed):
                suggested, given = (_label(typed, labels) for typed in (suggested, given))
                # A line with no suggestion says that the label is wrong, and that no other is right.
                is_dropped = suggested.lower() in ("", "drop") and suggested not in labels
                action = _checked_action(number, id, suggested, file, action or ("drop" if is_dropped else "relabel"))
                if action == "relabel" and suggested not in labels:
                    cause = f"line {number}: the dataset has no label `{suggested}`{did_you_mean(suggested, names)}"
                    raise LakeError(cause, "Spell it as the dataset does.")
                _add_line(lines, id, number, given, action, labels.get(suggested))
        return cls(str(listed.path), lines, names)

    def value_of(self, suggested: int) -> int | str:
        """Return what a row gets in its target's column from a line that suggests `names[suggested]`."""
        return suggested

    def is_given(self, given: str, value: Any) -> bool:
        """Return whether a line is right that says `given` of a row whose target's column has this value."""
        return given == self.name_of(value)

    def name_of(self, value: Any) -> str:
        name: str = self.names[value]
        return name

    def for_sources(self, sources: Mapping[str, Snapshot[RawSummary]]) -> Self:
        """Return these corrections, knowing which sources a model has labelled, and a private source's former ids.

        A former id is the one that earlier releases made from the name of the row's file.
        """
        by_bare_name = self._keys_by_bare_name
        former_ids: dict[str, str] = {}
        for raw in sources.values():
            for shard in raw.manifest.part("former-ids"):
                pairs = zip(*raw.read(shard, ["id", "former_id"]).to_pydict().values(), strict=True)
                former_ids |= {id: former for id, former in pairs if self._matching_keys(former, by_bare_name)}
        model_labelled = [name for name, raw in sources.items() if raw.summary.labelled_by]
        return replace(self, former_ids=former_ids, model_labelled=model_labelled)

    @property
    def _keys_by_bare_name(self) -> dict[str, str]:
        """The id that each line gives, by its `bare_name`. A line's id, as it was typed, is called its key."""
        return {bare_name(key): key for key in self.lines}

    def _matching_keys(self, id: str, by_bare_name: dict[str, str]) -> list[str]:
        """Return the keys of the lines that name the row with this id, in any of the ways it may be written."""
        return [key for key in (*short_forms(id), by_bare_name.get(id.partition("/")[2])) if key in self.lines]

    def _keys_of(self, id: str, by_bare_name: dict[str, str]) -> list[str]:
        """Return the keys of the lines that name a row, by its id or by its former id."""
        keys = self._matching_keys(id, by_bare_name)
        if id in self.former_ids:
            keys += self._matching_keys(self.former_ids[id], by_bare_name)
        return keys

    def ids_by_key(self, ids: Iterable[str]) -> dict[str, list[str]]:
        """Return those of `ids` that each line names, by the line's key."""
        named: dict[str, list[str]] = {}
        by_bare_name = self._keys_by_bare_name
        for id in ids:
            for key in self._keys_of(id, by_bare_name):
                named.setdefault(key, []).append(id)
        return named

    def apply(self, ids: Sequence[str], labels: Sequence[int | str]) -> tuple[list[int | None], list[str]]:
        """Return the suggestion for each row, given its label or text, and the keys of the lines that were used.

        A suggestion is a place in `names`, `DROP`, or None for a row that stays as it is.
        """
        suggested: list[int | None] = []
        used = []
        by_bare_name = self._keys_by_bare_name
        for id, label in zip(ids, labels, strict=True):
            keys = self._keys_of(id, by_bare_name)
            lines = [self.line_for(key, id, label) for key in keys]
            for line in lines:
                if line.given and not self.is_given(line.given, label):
                    cause = f"line {line.number} says that `{id}` is `{line.given}`, and it is `{self.name_of(label)}`"
                    raise LakeError(cause, "Check that the list was made for this dataset.", self.file)
                if line.suggested != lines[0].suggested:
                    raise LakeError(f"two lines disagree about `{id}`", f"Remove line {line.number}.", self.file)
            suggested.append(lines[0].suggested if lines else None)
            used += keys
        return suggested, used

    def line_for(self, key: str, id: str, label: int | str) -> _Line:
        """Return the line with this key, as it applies to the row with this id and label.

        The line is restated for a row that a later model has given another label. To keep a label is to confirm it.
        """
        line = self.lines[key]
        is_guessed = id.partition("/")[0] in self.model_labelled
        if not is_guessed or self.is_given(line.given, label) or line.given not in self.names:
            return line
        return _Line(line.number, "", self.names.index(line.given) if line.suggested is None else line.suggested)

    def decided_among(self, ids: Iterable[str]) -> list[str]:
        """Return those of the ids that a line names, whether it keeps, relabels or drops the row."""
        by_bare_name = self._keys_by_bare_name
        return [id for id in ids if id in self.former_ids or self._matching_keys(id, by_bare_name)]

    def require_one_row_each(self, used: Counter[str]) -> None:
        """Refuse a line that fits no row or several. `used` counts the keys that `apply` returned over all the rows."""
        for id, line in self.lines.items():
            if used[id] != 1:
                cause = f"line {line.number}: `{id}` fits {used[id] or 'no'} rows"
                raise LakeError(cause, "Give the row's id as it is published, or remove the line.", self.file)


class TextCorrections(Corrections):
    """The corrections of a dataset of texts."""

    @classmethod
    def of(cls, listed: CorrectionsFile) -> Self:
        """Read and check a file of corrected texts."""
        places: dict[str, int] = {}
        lines: dict[str, _Line] = {}
        with blame(file=str(listed.path)):
            for number, (id, suggested, given, file, action) in correction_cells.of_texts(listed):
                if suggested.lower() == "drop" and not action:
                    cause = f"line {number} suggests `{suggested}`, which may be the text or an order"
                    raise LakeError(cause, "Write `relabel` or `drop` for it in a column headed `action`.")
                action = _checked_action(number, id, suggested, file, action or ("relabel" if suggested else "drop"))
                place = places.setdefault(correction_cells.unguarded(suggested), len(places))
                _add_line(lines, id, number, correction_cells.unguarded(given), action, place)
        return cls(str(listed.path), lines, list(places))

    def value_of(self, suggested: int) -> str:
        return self.names[suggested]

    def line_for(self, key: str, id: str, label: int | str) -> _Line:
        """Return the line with this key. One that suggests the row's own text keeps the row, and corrects nothing."""
        line = self.lines[key]
        is_same = line.suggested is not None and line.suggested != DROP and self.names[line.suggested] == label
        return line._replace(suggested=None) if is_same else line

    def is_given(self, given: str, value: Any) -> bool:
        # A text that itself starts as a guarded one does may have been written without a guard.
        return given in (value, correction_cells.unguarded(value))

    def name_of(self, value: Any) -> str:
        return str(value)


def read_for(listed: CorrectionsFile, target: Target) -> Corrections:
    """Read and check a file of corrections for a dataset that has this target."""
    return TextCorrections.of(listed) if isinstance(target, Texts) else Corrections.read(listed, target.names)
