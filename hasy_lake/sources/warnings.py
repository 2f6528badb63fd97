"""The guesses about a source that its counts make doubtful. Each names the setting that would settle it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from natsort import natsorted

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import DataWarning
from hasy_lake.formats.base.reader import NOT_WANTED, UNREADABLE, Reader
from hasy_lake.labels import naming
from hasy_lake.labels.spelling import by_label
from hasy_lake.sources.counts import SourceCounts
from hasy_lake.sources.skipping import HIDDEN

_NO_CLASS = re.compile(
    r"(images?|imgs?|pics|photos|scans|data(set)?|files|samples|png|jpe?g|un(known|label+ed)|total|sum|mean|labels?)",
    re.IGNORECASE,
)


def warnings_of(counts: SourceCounts, reader: Reader, source: Source) -> list[DataWarning]:
    """Of a catalogue source, the classes and the files to pass over are known."""
    found = [*of_images(counts.defects, reader), *_of_files(counts, source), *_of_settings(counts, reader, source)]
    if not source.is_catalogued:
        found += [
            *reader.warnings(counts.folders, counts.splits),
            *_of_splits(counts, reader),
            *_of_classes(counts, reader),
        ]
    return found


def of_images(defects: Counter[str], reader: Reader) -> Iterator[DataWarning]:
    if (share := _share(defects, "inverted")) > 0.2:
        fix = f"Try `ink: {'light' if reader.ink == 'dark' else 'dark'}`."
        if share < 0.8:
            fix = "Make those a source of their own, with the other `ink`."
        yield DataWarning(
            "inverted", f"`ink: {reader.ink}` looks wrong: about {share:.0%} of the images have {reader.ink} paper", fix
        )
    if (share := _share(defects, "faint")) > 0.25 and not reader.fit_ink:
        fix = (
            "If full brightness is not 255 in these files, set `max_value` to it. If the pen was faint, set `fit_ink`."
        )
        yield DataWarning("faint", f"about {share:.0%} of the images are very faint or nearly blank", fix)
    if (share := _share(defects, "full")) > 0.5:
        yield DataWarning("full", f"about {share:.0%} of the images are nearly all ink", "Check `ink` and `max_value`.")


def of_results(defects: Counter[str], dataset: str) -> Iterator[DataWarning]:
    """For what a dataset's recipe made of a source."""
    center = f"Give {dataset} `recipe: center`"
    for name, most, cause, fix in (
        ("thin-strokes", 0.25, "have strokes so thin that resizing breaks them up", f"{center}, or a larger `size`."),
        ("dots", 0.5, "come out as dots", f"{center}, or set `full_size` for strokes."),
        ("blank", 0.25, "come out nearly blank", f"Check `ink` and `max_value`. {center} if the writing is small."),
    ):
        if (share := _share(defects, name)) > most:
            yield DataWarning(name, f"in {dataset}, about {share:.0%} of its images {cause}", fix)


def _share(defects: Counter[str], name: str) -> float:
    return defects[name] / max(defects["seen"], 1)


def _of_files(counts: SourceCounts, source: Source) -> Iterator[DataWarning]:
    others = ("ignored-files", "files that look like data were ignored", "Check `format`, `sets` and `labels.table`.")
    kinds = {
        "broken-link": ("broken-link", "links that lead nowhere", "Mend or remove them."),
        "damaged-exif": (
            "damaged-exif",
            "images with damaged EXIF, taken as stored",
            "See that `preview` shows them upright.",
        ),
        HIDDEN: (
            "ignored-files",
            "files ignored since a name starts with a dot",
            "Set `read_hidden: true` to read them.",
        ),
        UNREADABLE: (
            "ignored-files",
            "files ignored since they hold no table of pixels",
            "Name the right ones in `sets`.",
        ),
        **({} if source.is_catalogued else {NOT_WANTED: others}),
    }
    for what, (name, cause, fix) in kinds.items():
        if count := counts.noticed[what]:
            yield DataWarning(name, f"{cause}: {count:,}, such as {counts.examples[what]}", fix)


def _of_settings(counts: SourceCounts, reader: Reader, source: Source) -> Iterator[DataWarning]:
    typed = (source.params.model_extra or {}).get("rename") or {}
    if idle := [key for key in map(str, typed) if counts.renamed.isdisjoint(by_label({key: None}))]:
        known = _some(counts.classes.values() or counts.labels)
        yield DataWarning("unused-setting", f"`rename` matched no label with {_some(idle)}", f"The labels are {known}.")
    if empty := (columns := counts.columns(reader)).keys() - {key.split()[0] for key in counts.kinds}:
        yield DataWarning("unused-setting", f"no sample has a value for {_some(empty)}", "Correct `columns`.")
    if reader.carrier and reader.carrier.decimal_comma is not None and not columns:
        yield DataWarning("unused-setting", "`decimal_comma` does nothing without `columns`", "Add that, or remove it.")
    yield from (column.warning for column in columns.values() if column.warning)
    for setting, needed in reader.idle_settings():
        yield DataWarning("unused-setting", f"`{setting}` does nothing without {needed}", "Add that, or remove it.")


def _of_splits(counts: SourceCounts, reader: Reader) -> Iterator[DataWarning]:
    named = {name for names in counts.remarked("class names") for name in json.loads(names)}
    if named and (bare := set(counts.labels) - {reader.rename.get(name, name) for name in named}):
        names = json.loads(counts.remarked("class names")[0])
        pairs = json.dumps(dict(enumerate(names[:12])), ensure_ascii=False)[:-1] + ", ..." * (len(names) > 12)
        cause = f"the files disagree: some name their classes, and others have the bare labels {_some(bare)}"
        yield DataWarning("unnamed-labels", cause, f"If they are numbered alike, set `rename: {pairs}}}`.", stops=True)
        return
    trained = {label for split, label in counts.placed if split == "train"}
    for split in sorted(set(counts.splits) - {"train"}) if trained else ():
        own = {label for place, label in counts.placed if place == split}
        if len(own) == 1 and len(trained) > 1 and counts.splits[split] > 1 and not own <= trained:
            cause = f"every sample of {split} has the label {_some(own)}, which train lacks, so they look unlabelled"
            fix = f"Leave them out with `rename: {{{json.dumps(min(own), ensure_ascii=False)}: null}}`."
            yield DataWarning("unlabelled-split", cause, fix, stops=True)
        elif unseen := own - trained:
            cause = f"{split} has classes that train lacks: {_some(counts.classes.get(each, each) for each in unseen)}"
            yield DataWarning("unseen-classes", cause, "If they are other spellings, join them with `rename`.")


def _of_classes(counts: SourceCounts, reader: Reader) -> Iterator[DataWarning]:
    rows, names = counts.labels.total(), {counts.classes.get(label, label) for label in counts.labels}
    if len(names) == 1:
        yield DataWarning("one-class", f"it has only one class, {_some(names)}", reader.label_fix)
    elif rows >= 5 and len(names) > 0.9 * rows:
        cause = f"it has {len(names):,} classes for {rows:,} samples: {_some(names)}"
        yield DataWarning("many-classes", cause, reader.label_fix)
    elif odd := {name for name in names if _NO_CLASS.fullmatch(name) or naming.split_of_folder(name)}:
        fix = f"{reader.label_fix} `rename: {{NAME: null}}` leaves a class out."
        yield DataWarning("class-names", f"a class is named like a split, a container or a total: {_some(odd)}", fix)


def _some(labels: Iterable[str]) -> str:
    ordered = natsorted(sorted(labels))
    return ", ".join(f"`{label}`" for label in ordered[:5]) + f" and {len(ordered) - 5:,} more" * (len(ordered) > 5)
