"""A dataset's classes, and the class that each label of each source falls in."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from natsort import natsorted

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.errors import LakeError
from hasy_lake.lake.summaries import RawSummary


@dataclass(frozen=True)
class Classes:
    """A dataset's classes, in the order of their numbers."""

    names: list[str]
    index: dict[str, dict[str, int]]
    """The class number of each label as released, by source. The rows of a label that is not here are left out."""
    symbol_ids: list[int | None] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)


def classes_of(dataset: Dataset, raw: Mapping[str, RawSummary]) -> Classes:
    """Join the sources' labels into classes by name, and number them as the dataset's `labels` setting says."""
    if dataset.spec.labels == "language-digit":
        return _language_and_digit(dataset, raw)
    named: dict[str, dict[str, str]] = {}
    # A source that adds only new classes comes last, when the classes of the others are known.
    for source in sorted(raw, key=lambda name: name in dataset.spec.new_classes_only):
        named[source] = {label: raw[source].classes.get(label, label) for label in raw[source].labels}
        if source in dataset.spec.new_classes_only:
            taken = {name for other in named if other != source for name in _class_names(raw[other])}
            named[source] = {label: name for label, name in named[source].items() if name not in taken}
            if not named[source]:
                raise LakeError(f"it has no class that {dataset.name} lacks", "Take it out.", source=source)
    # A class that a model gave to no image is kept, since a reviewer may find that an image belongs there.
    of_models = {name for summary in raw.values() if summary.labelled_by for name in summary.labelled_by.classes}
    # Sorting as text first settles ties, such as `1` and `01`.
    names = natsorted(sorted({name for labels in named.values() for name in labels.values()} | of_models))
    symbols: dict[str, int] = {}
    if dataset.spec.labels == "symbols":
        for summary in raw.values():
            symbols |= {name: int(n) for n, name in summary.classes.items() if n.isdecimal() and name not in symbols}
        names = [*symbols, *(name for name in names if name not in symbols)]
    place = {name: number for number, name in enumerate(names)}
    index = {source: {label: place[name] for label, name in labels.items()} for source, labels in named.items()}
    return Classes(names, index, symbol_ids=[symbols.get(name) for name in names] if symbols else [])


def _class_names(source: RawSummary) -> Iterable[str]:
    return source.classes.values() or source.labels


def _language_and_digit(dataset: Dataset, raw: Mapping[str, RawSummary]) -> Classes:
    """Number each class as 10 x language + digit. A new language takes the next ten, in the order of the sources."""
    languages = {language.casefold(): language for language in dataset.spec.languages}
    index: dict[str, dict[str, int]] = {}
    for source in dataset.sources:
        if not (language := (source.about.language or "").strip()):
            cause = f"{dataset.name} labels digits by language, and this source states none"
            raise LakeError(cause, "Add `language: NAME` to the source.", source=source.name)
        further = dataset.spec.further_languages if source.is_catalogued else ()
        # The catalogue's further languages keep their order, so each reserves the numbers of those before it.
        reserved = further[: further.index(language) + 1] if language in further else [language]
        for name in reserved:
            languages.setdefault(name.casefold(), name)
        first = 10 * list(languages).index(language.casefold())
        index[source.name] = {}
        for label in raw[source.name].labels:
            if not (label.isdecimal() and int(label) < 10):
                raise LakeError(
                    f"{dataset.name} holds the digits 0 to 9, and this source has the label `{label}`",
                    "Map it to a digit with `rename`, or leave its files out.",
                    source=source.name,
                )
            index[source.name][label] = first + int(label)
    names = [f"{language}-{digit}" for language in languages.values() for digit in range(10)]
    return Classes(names, index, languages=list(languages.values()))
