"""Warnings for a source whose counts suggest that it was misread. Each names the setting that would settle it."""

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

_UNLIKELY_CLASS = re.compile(
    r"(images?|imgs?|pics|photos|scans|data(set)?|files|samples|png|jpe?g|un(known|label+ed)|total|sum|mean|labels?)",
    re.IGNORECASE,
)


def source_warnings(counts: SourceCounts, reader: Reader, source: Source) -> list[DataWarning]:
    """Return all the warnings about a source. The classes and splits of a catalogue source are known to be right."""
    warnings = [
        *image_warnings(counts.defects, reader),
        *_file_warnings(counts, source),
        *_setting_warnings(counts, reader, source),
    ]
    if not source.is_catalogued:
        warnings += [
            *reader.warnings(counts.folders, counts.splits),
            *_split_warnings(counts, reader),
            *_class_warnings(counts, reader),
        ]
    return warnings


def image_warnings(defects: Counter[str], reader: Reader) -> Iterator[DataWarning]:
    """Warn if many of the images, as they were released, are inverted, faint, unevenly lit or nearly all ink."""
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
    if (share := _share(defects, "uneven-light")) > 0.2 and not reader.fit_ink:
        cause = f"about {share:.0%} of the images are unevenly lit, and their shadows will pass for ink"
        yield DataWarning("uneven-light", cause, "Set `fit_ink: true`, which evens out the light.")
    if (share := _share(defects, "full")) > 0.5:
        yield DataWarning("full", f"about {share:.0%} of the images are nearly all ink", "Check `ink` and `max_value`.")


def recipe_warnings(defects: Counter[str], dataset: str) -> Iterator[DataWarning]:
    """Warn if a dataset's recipe leaves many of a source's images broken up, tiny or blank."""
    center = f"Give {dataset} `recipe: center`"
    for name, limit, cause, fix in (
        ("thin-strokes", 0.25, "have strokes so thin that resizing breaks them up", f"{center}, or a larger `size`."),
        ("dots", 0.5, "come out as dots", f"{center}, or set `full_size` for strokes."),
        ("blank", 0.25, "come out nearly blank", f"Check `ink` and `max_value`. {center} if the writing is small."),
    ):
        if (share := _share(defects, name)) > limit:
            yield DataWarning(name, f"in {dataset}, about {share:.0%} of its images {cause}", fix)


def _share(defects: Counter[str], name: str) -> float:
    """Return the share of the measured images that have the defect `name`."""
    return defects[name] / max(defects["seen"], 1)


def _file_warnings(counts: SourceCounts, source: Source) -> Iterator[DataWarning]:
    """Warn of files that were ignored or are damaged."""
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
    }
    if not source.is_catalogued:
        fix = "Check `format`, `sets` and `labels.table`."
        kinds[NOT_WANTED] = ("ignored-files", "files that look like data were ignored", fix)
    for what, (name, cause, fix) in kinds.items():
        if count := counts.noticed[what]:
            yield DataWarning(name, f"{cause}: {count:,}, such as {counts.examples[what]}", fix)


def _setting_warnings(counts: SourceCounts, reader: Reader, source: Source) -> Iterator[DataWarning]:
    """Warn of settings that had no effect, and of carried columns whose numbers had to stay text."""
    typed = (source.params.model_extra or {}).get("rename") or {}
    if idle := [key for key in map(str, typed) if counts.renamed.isdisjoint(by_label({key: None}))]:
        known = _list_a_few(counts.classes.values() or counts.labels)
        yield DataWarning(
            "unused-setting", f"`rename` matched no label with {_list_a_few(idle)}", f"The labels are {known}."
        )
    columns = counts.columns(reader)
    if empty := columns.keys() - {key.split()[0] for key in counts.kinds}:
        yield DataWarning("unused-setting", f"no sample has a value for {_list_a_few(empty)}", "Correct `columns`.")
    if reader.carrier and reader.carrier.decimal_comma is not None and not columns:
        yield DataWarning("unused-setting", "`decimal_comma` does nothing without `columns`", "Add that, or remove it.")
    yield from (column.warning for column in columns.values() if column.warning)
    for setting, needed in reader.idle_settings():
        yield DataWarning("unused-setting", f"`{setting}` does nothing without {needed}", "Add that, or remove it.")


def _split_warnings(counts: SourceCounts, reader: Reader) -> Iterator[DataWarning]:
    """Warn if the files or the splits disagree about the classes."""
    named = {name for names in counts.observed("class names") for name in json.loads(names)}
    if named and (bare := set(counts.labels) - {reader.rename.get(name, name) for name in named}):
        names = json.loads(counts.observed("class names")[0])
        pairs = json.dumps(dict(enumerate(names[:12])), ensure_ascii=False).removesuffix("}")
        if len(names) > 12:
            pairs += ", ..."
        cause = f"the files disagree: some name their classes, and others have the bare labels {_list_a_few(bare)}"
        yield DataWarning("unnamed-labels", cause, f"If they are numbered alike, set `rename: {pairs}}}`.", stops=True)
        return
    trained = {label for split, label in counts.split_labels if split == "train"}
    if not trained:
        return
    for split in sorted(set(counts.splits) - {"train"}):
        labels = {label for its_split, label in counts.split_labels if its_split == split}
        if len(labels) == 1 and len(trained) > 1 and counts.splits[split] > 1 and not labels <= trained:
            shown = _list_a_few(labels)
            cause = f"every sample of {split} has the label {shown}, which train lacks, so they look unlabelled"
            fix = f"Leave them out with `rename: {{{json.dumps(min(labels), ensure_ascii=False)}: null}}`."
            yield DataWarning("unlabelled-split", cause, fix, stops=True)
        elif unseen := labels - trained:
            unseen_names = (counts.classes.get(label, label) for label in unseen)
            cause = f"{split} has classes that train lacks: {_list_a_few(unseen_names)}"
            yield DataWarning("unseen-classes", cause, "If they are other spellings, join them with `rename`.")


def _class_warnings(counts: SourceCounts, reader: Reader) -> Iterator[DataWarning]:
    """Warn if the classes suggest that the labels were taken from the wrong place."""
    rows = counts.labels.total()
    names = {counts.classes.get(label, label) for label in counts.labels}
    if len(names) == 1:
        yield DataWarning("one-class", f"it has only one class, {_list_a_few(names)}", reader.label_fix)
    elif rows >= 5 and len(names) > 0.9 * rows and not reader.label_model:
        cause = f"it has {len(names):,} classes for {rows:,} samples: {_list_a_few(names)}"
        yield DataWarning("many-classes", cause, reader.label_fix)
    elif odd := {name for name in names if _UNLIKELY_CLASS.fullmatch(name) or naming.split_of_folder(name)}:
        fix = f"{reader.label_fix} `rename: {{NAME: null}}` leaves a class out."
        yield DataWarning(
            "class-names", f"a class is named like a split, a container or a total: {_list_a_few(odd)}", fix
        )


def _list_a_few(labels: Iterable[str]) -> str:
    ordered = natsorted(sorted(labels))
    shown = ", ".join(f"`{label}`" for label in ordered[:5])
    return f"{shown} and {len(ordered) - 5:,} more" if len(ordered) > 5 else shown
