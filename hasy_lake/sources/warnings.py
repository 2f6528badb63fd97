"""Warnings for a source whose counts suggest that it was misread. Each names the setting that would settle it."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from natsort import natsorted

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import DataWarning
from hasy_lake.formats.base.reader import UNREADABLE, Reader
from hasy_lake.labels import naming
from hasy_lake.labels.spelling import by_label, is_spreadsheet_date, is_spreadsheet_error
from hasy_lake.sources import kinds
from hasy_lake.sources.annotations import annotation_warnings
from hasy_lake.sources.counts import SourceCounts
from hasy_lake.sources.inks import ON_TRANSPARENT, RIGHT_INK, opposite
from hasy_lake.sources.skipping import HIDDEN

_UNLIKELY_CLASS = re.compile(
    r"(images?|imgs?|pics|photos|scans|data(set)?|files|samples|png|jpe?g|un(known|label+ed)|total|sum|mean|labels?)",
    re.IGNORECASE,
)
_SPOILT_NUMBER = re.compile(r".*\d.*|nan|n/a|null|none|-?inf", re.IGNORECASE)


def source_warnings(counts: SourceCounts, reader: Reader, source: Source) -> list[DataWarning]:
    """Return all the warnings about a source. The classes and splits of a catalogue source are known to be right."""
    warnings = [
        *annotation_warnings(counts, reader, source),
        *_spreadsheet_warnings(counts),
        *image_warnings(counts, reader),
        *_file_warnings(counts),
        *_setting_warnings(counts, reader, source),
    ]
    if not source.is_catalogued:
        warnings += [
            *_unread_data_warnings(counts, reader),
            *reader.warnings(counts.folders, counts.splits),
            *_split_warnings(counts, reader),
            *_class_warnings(counts, reader),
        ]
    return warnings


def image_warnings(counts: SourceCounts, reader: Reader) -> Iterator[DataWarning]:
    """Warn of images in the other ink, and if many, as they were released, are faint, unevenly lit or mostly ink."""
    defects = counts.defects
    yield from _ink_warnings(counts, reader)
    if pages := counts.observed("rescaled"):
        cause = f"pages whose lines were scaled to their scan: {len(pages):,}, such as {pages[0]}"
        fix = "If `preview` shows the lines on their writing, set `rescale: true`, and otherwise `rescale: false`."
        yield DataWarning("rescaled", cause, fix)
    vanished = counts.noticed[ON_TRANSPARENT] if reader.other_ink == "keep" else 0
    if (share := _share(defects, "faint")) - vanished / max(counts.outcomes["kept"], 1) > 0.25 and not reader.fit_ink:
        cause = f"about {share:.0%} of the images are very faint or nearly blank"
        yield DataWarning("faint", cause, _faint_fix(counts, reader))
    if (share := _share(defects, "uneven-light")) > 0.2 and not (reader.fit_ink or reader.gives_texts):
        cause = f"about {share:.0%} of the images are unevenly lit, and their shadows will pass for ink"
        yield DataWarning("uneven-light", cause, "Set `fit_ink: true`, which evens out the light.")
    if (share := _share(defects, "full")) > 0.5:
        yield DataWarning("full", f"about {share:.0%} of the images are nearly all ink", "Check `ink` and `max_value`.")


def _ink_warnings(counts: SourceCounts, reader: Reader) -> Iterator[DataWarning]:
    """Warn if `ink` is wrong for the whole source, or for more of its images than are misjudged by chance."""
    ink, other = reader.ink, opposite(reader.ink)
    kept = max(counts.outcomes["kept"], 1)
    plain = counts.in_other_ink if reader.other_ink == "keep" else 0
    vanished = min(plain, counts.noticed[ON_TRANSPARENT])
    share = max(_share(counts.defects, "inverted"), plain / kept)
    right = _share(counts.defects, RIGHT_INK)
    if vanished > kept * 0.8:
        cause = f"{vanished:,} of {kept:,} images have {other} strokes on a transparent ground, and come out blank"
        yield DataWarning("inverted", cause, f"Set `ink: {other}`.", stops=True)
    elif share > 0.05 and right < share / 10:
        cause = f"`ink` looks wrong: about {share:.0%} of the images plainly have {ink} paper, and hardly any {other}"
        yield DataWarning("inverted", cause, f"Try `ink: {other}`.")
    # A filled square with a small hole looks like an image in the other ink. Real sources have about one in 10,000.
    elif plain > min(kept / 1000, 2 + kept / 5000):
        fate = "negatives" if not vanished else "blanks" if vanished == plain else "negatives or blanks"
        more = f" and {plain - len(counts.other_ink):,} more" if plain > len(counts.other_ink) else ""
        cause = (
            f"{plain:,} of {kept:,} images have {other} ink, and so come out as {fate}: "
            f"{', '.join(counts.other_ink)}{more}"
        )
        fix = "Set `other_ink: invert`, or leave them out with `other_ink: ignore`."
        if right + plain / kept < 0.9:
            fix += " The ink of a tight crop may be missed, so a source of their own for all such images is safer."
        yield DataWarning("inverted", cause, fix)
    elif share > 0.2:
        cause = f"`ink` looks wrong for about {share:.0%} of the images, which have {ink} paper"
        yield DataWarning("inverted", cause, f"Make those a source of their own, with `ink: {other}`.")


def _faint_fix(counts: SourceCounts, reader: Reader) -> str:
    """Return the advice for faint images. If no value comes near white, the files probably have a lower one."""
    fix = "If the pen was faint, set `fit_ink: true`."
    if reader.gives_texts:
        fix = "See with `hasy-lake preview` whether the lines have writing."
    highest = max((json.loads(seen)[2] for seen in counts.observed("values")), default=None)
    if counts.dark_highs:
        # Only some images were measured, so this leaves room for the others: 15 gives 16, and 4,000 gives 4,096.
        highest = 2 ** math.ceil(math.log2(max(counts.dark_highs)))
    elif "box" in reader.states and max(counts.grays, default=0) in (15, 16):
        highest = 4096  # The crops are of 8 bits by now, and this is their white if a scan uses 12 of its 16.
    if highest and max(counts.grays, default=0) < 128:
        return f"If their scale ends below the usual white, set `max_value: {highest:.5g}`. {fix}"
    if len(counts.grays) == 1:
        return f"If the strokes are on a transparent ground, try `ink: {opposite(reader.ink)}`."
    return fix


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


def _file_warnings(counts: SourceCounts) -> Iterator[DataWarning]:
    """Warn of files that were ignored or are damaged."""
    oddities = {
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
    for what, (name, cause, fix) in oddities.items():
        if count := counts.noticed[what]:
            yield DataWarning(name, f"{cause}: {count:,}, such as {counts.examples[what]}", fix)


def _unread_data_warnings(counts: SourceCounts, reader: Reader) -> Iterator[DataWarning]:
    """Warn of files that may hold samples or labels, and that the format does not read."""
    found = [
        (kind, files)
        for kind, files in zip(map(kinds.named, counts.unread_files), counts.unread_files.values(), strict=True)
        if kinds.may_hold_data(files.origin) and not (reader.takes_whole_images and kind.role == "annotations")
    ]
    if not found:
        return
    kind, files = min(found, key=lambda pair: pair[1].origin)
    choice = "`sets`" if "sets" in type(reader).model_fields else "`labels`"
    fix = f"If they hold samples or labels, check `format` and {choice}."
    if kind.role == "labels" and kind.format == reader.format and reader.takes_whole_images and not reader.label_table:
        fix = f"If the labels are there, set `labels: {{table: {files.glob}}}`."
    elif kind.role == "samples" and kind.format not in (None, reader.format):
        fix = f"A source of their own with `format: {kind.format}` reads {kind.name}."
    cause = f"files that look like data were ignored: {sum(each.count for _, each in found):,}, such as {files.origin}"
    yield DataWarning("ignored-files", cause, fix)


def _spreadsheet_warnings(counts: SourceCounts) -> Iterator[DataWarning]:
    """Stop if a spreadsheet has put its errors in place of labels, which merges all the classes that it spoilt."""
    if errors := sorted(filter(is_spreadsheet_error, counts.labels)):
        cause = (
            f"a spreadsheet's error is the label of {sum(map(counts.labels.__getitem__, errors)):,} of the samples: "
            f"{_list_a_few(errors)}. A spreadsheet takes a label that starts with =, + or - for a formula"
        )
        fix = (
            "Use the table as it was before, or type those labels again in cells that are formatted as text. "
            f"`rename: {json.dumps(dict.fromkeys(errors), ensure_ascii=False)}` leaves those samples out."
        )
        yield DataWarning("spreadsheet-errors", cause, fix, stops=True)
    elif 0 < len(dates := list(filter(is_spreadsheet_date, counts.labels))) < len(counts.labels):
        cause = f"some labels are dates, as a spreadsheet makes of `1/2` or `3-4`: {_list_a_few(dates)}"
        yield DataWarning("spreadsheet-errors", cause, "Use the table as it was before, or mend them with `rename`.")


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
    if reader.fit_ink and reader.gives_texts:
        yield DataWarning("unused-setting", "`fit_ink` does nothing to lines, which keep their grays", "Remove it.")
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
        fix = reader.label_fix
        if reader.takes_whole_images and reader.label_table:
            fix += " If they are transcriptions, set `format: lines`."
        yield DataWarning("many-classes", cause, fix)
    elif odd := {name for name in names if _UNLIKELY_CLASS.fullmatch(name) or naming.split_of_folder(name)}:
        fix = (
            f"{reader.label_fix} `rename: {{{json.dumps(min(odd), ensure_ascii=False)}: null}}` leaves that class out."
        )
        yield DataWarning(
            "class-names", f"a class is named like a split, a container or a total: {_list_a_few(odd)}", fix
        )
    elif not counts.classes and (strays := _strays_among_numbers(counts.labels)):
        cause = f"the classes are numbers, but a few samples have labels such as {_list_a_few(strays)}"
        renamed = json.dumps(dict.fromkeys(strays[:5]), ensure_ascii=False)
        yield DataWarning("class-names", cause, f"Correct those labels, or leave them out with `rename: {renamed}`.")


def _strays_among_numbers(labels: Counter[str]) -> list[str]:
    """Return rare labels such as `NaN` or `2?`, if all the other labels are whole numbers."""
    numbers = {label: count for label, count in labels.items() if re.fullmatch(r"-?[0-9]+", label)}
    others = sorted(labels.keys() - numbers.keys())
    are_rare = len(numbers) > 1 and sum(labels[label] for label in others) < labels.total() / len(numbers) / 2
    return others if are_rare and all(map(_SPOILT_NUMBER.fullmatch, others)) else []


def _list_a_few(labels: Iterable[str]) -> str:
    ordered = natsorted(sorted(labels))
    shown = ", ".join(f"`{label}`" for label in ordered[:5])
    return f"{shown} and {len(ordered) - 5:,} more" if len(ordered) > 5 else shown
