"""What an audit says about its labels, in words: which were checked, by what, and how far that can be trusted."""

from collections.abc import Iterator

from hasy_lake.lake.summaries import AuditSummary, GuessSummary, Judge, SplitSummary

LEAST_SKILL = 0.7
"""A judge is poor unless its accuracy lies at least this far along the way from chance to 100%."""
_CLASSES_SHOWN = 20


def remarks(dataset: str, audit: AuditSummary, splits: SplitSummary) -> Iterator[str]:
    """Yield sentences on the model that judged the labels and on the rows that it left out, or on the lack of one."""
    if audit.texts:
        yield "The audit does not read the lines, so it misses a wrong text of the right length, and near-duplicates."
        return
    if audit.model is None:
        has_folds = any(side.startswith("fold-") for source in splits.sources.values() for side in source.rows)
        yield (f"The labels were not checked, because no model has been trained on this build of {dataset}.")
        yield (
            f"To check them, run `hasy-lake train {dataset}{' --fold 1' if has_folds else ''}` and then "
            f"`hasy-lake audit {dataset}`, or name a model of another dataset with `--model DIR`."
        )
        return
    yield f"The model {audit.model} judged {audit.judged:,} of {audit.rows:,} labels, and doubts {audit.doubted:,}."
    if judge := audit.judge:  # An audit of an earlier release does not describe its model.
        yield from _quality(dataset, judge)
        yield from _left_out(judge)


def caveat(dataset: str, audit: AuditSummary | GuessSummary) -> str | None:
    """Return a warning if the model is too poor a judge for its doubts to be taken at their word."""
    if (judge := audit.judge) is None:
        return None
    accuracy = judge.accuracy if judge.agreement is None else judge.agreement
    chance = 1 / judge.classes
    if accuracy >= chance + LEAST_SKILL * (1 - chance):
        return None
    remedy = "Train a better model" if judge.is_own else f"Train a model on {dataset} itself"
    return (
        f"The model {audit.model} is a poor judge: it is right on only {accuracy:.1%} of the rows, where chance is "
        f"{chance:.1%}. Many labels that it doubts may be right, and it may miss wrong ones. "
        f"{remedy} before you rely on it."
    )


def _quality(dataset: str, judge: Judge) -> Iterator[str]:
    score = f"its accuracy is {judge.accuracy:.1%} on {judge.test_rows:,} test rows"
    if judge.is_own:
        yield f"{score.capitalize()}."
        return
    origin = f"another version of {dataset}" if judge.dataset == dataset else judge.dataset
    yield f"It was trained on {origin}, where {score}."
    if judge.agreement is not None:
        yield f"Here it agrees with {judge.agreement:.1%} of the {judge.new_rows:,} labels whose images are new to it."


def _left_out(judge: Judge) -> Iterator[str]:
    if not judge.runs_network:
        yield "Only its test rows were judged, by its saved predictions. A network that can be run judges every row."
    if unknown := judge.unknown_classes:
        hidden = len(unknown) - _CLASSES_SHOWN
        more = f" and {hidden:,} more, which the audit's manifest.json lists" if hidden > 0 else ""
        yield f"It does not know these classes, which were not judged: {', '.join(unknown[:_CLASSES_SHOWN])}{more}."
