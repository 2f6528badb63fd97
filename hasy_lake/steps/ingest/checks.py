"""The checks that fail a source: refused pages, too many rejects, and counts that differ from the catalogue's."""

import math
from collections.abc import Sequence

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import Reader, nothing_found
from hasy_lake.pipeline.warnings import stop_for
from hasy_lake.records.record import REFUSAL_FIX
from hasy_lake.sources.annotations import annotation_warnings, better_format
from hasy_lake.sources.counts import EXAMPLES, SourceCounts
from hasy_lake.sources.unread import with_found


def refuse_pages(refused: Sequence[tuple[str, str, str]]) -> None:
    """Fail if any scanned page was refused. Each entry is a page's origin, the cause, and its picture's path."""
    if refused:
        page, cause, picture = min(refused)
        others = len(refused) - 1
        more = f". {others} more of the pages were refused too: `hasy-lake preview` names them" if others else ""
        raise LakeError(
            f"the page cannot be cut with confidence: {cause}{more}", f"Look at {picture}. {REFUSAL_FIX}", page
        )


def check(counts: SourceCounts, source: Source, reader: Reader) -> None:
    """Fail if the source has no samples, too many rejects, unnamed classes or writers, or the wrong size."""
    kept = counts.outcomes["kept"]
    rejected = counts.outcomes["rejected"]
    # Annotations that were not read are the cause of whatever else is wrong.
    stop_for(source, annotation_warnings(counts, reader, source))
    if not kept + rejected:
        if counts.renamed or counts.noticed["left out"]:
            raise LakeError("no sample with a label is left", _label_fix(counts, reader))
        raise with_found(nothing_found([reader]), reader.format, counts.unread_files)
    if not kept or rejected / (kept + rejected) > source.params.max_rejected:
        examples = "".join(f"\n        {example}" for example in sorted(counts.rejects)[:EXAMPLES])
        if counts.noticed["unlabelled"] > rejected / 2:
            fix = _label_fix(counts, reader)
            if kept:
                fix += " If they have none, as a competition's test set, `unlabelled: ignore` leaves them out."
        elif kept:
            share = math.ceil(100 * rejected / (kept + rejected)) / 100
            fix = f"Mend or remove those files, or leave them out with `max_rejected: {share:g}`."
        else:
            fix = better_format(counts, reader) or "Mend those files, or check the source's settings."
        raise LakeError(
            f"{rejected:,} of {kept + rejected:,} samples were rejected, and `max_rejected` is "
            f"{source.params.max_rejected:g}. Among them:{examples}",
            fix,
        )
    unlisted = sorted(set(counts.labels) - set(counts.classes))
    if unlisted and (reader.lists_classes or counts.classes):
        cause = f"it lacks the symbol {unlisted[0]}" if counts.classes else "it is missing"
        raise LakeError(cause, "Use the file that was released with the samples.", reader.classes_file)
    if reader.writers_path and (unnamed := kept - counts.writers.total()):
        fix = "Give the folder with qmnist-train-labels-idx2-int.gz and qmnist-test-labels-idx2-int.gz."
        raise LakeError(f"`writers` names no writer for {unnamed:,} of its rows", fix)
    _check_count(counts, source, kept + rejected)


def _label_fix(counts: SourceCounts, reader: Reader) -> str:
    """Return the advice for samples without labels, with what the source has that may hold them."""
    others = ", ".join(f"`{name}`" for name in counts.observed("other columns")[:12])
    return better_format(counts, reader) or f"{reader.label_fix}{f' Not read: {others}.' if others else ''}"


def _check_count(counts: SourceCounts, source: Source, samples: int) -> None:
    """Fail if the number of samples, in all or in a split, is not the one that the catalogue states."""
    if (stated := source.entry.total_rows) is None:
        return
    samples -= min(counts.outcomes["rejected"], source.entry.known_rejects)
    compared = [("samples", samples, stated)]
    if isinstance(source.entry.rows, dict) and counts.splits.total() == samples:
        compared += [(f"{split} samples", counts.splits[split], rows) for split, rows in source.entry.rows.items()]
    for what, counted, expected in compared:
        cause = f"it has {counted:,} {what}, but the catalogue states {expected:,}"
        if counted > expected:
            raise LakeError(cause, "Remove what is not part of it, or give your collection a name of its own.")
        if counted < expected and not source.params.partial:
            raise LakeError(cause, "Get the whole source, or set `partial: true` if a part is what you want.")
