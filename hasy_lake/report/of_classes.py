"""What the report shows of a dataset of classes: its findings side by side, and a sheet of each source's classes."""

import math
from typing import Any

import pandas as pd

from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.report import rendering
from hasy_lake.report.examples import Example, groups_of_copies, in_turns, sample_of

SHOWN = 24
"""The most examples under a heading. Groups of copies and blanks get half as many, and suspects twice as many."""
SHEET_IMAGES = 400
"""The most images on a source's sheet of samples."""
_MOST_OF_A_CLASS = 9


def section(rows: DatasetRows, shuffled: pd.DataFrame, audit: Snapshot[AuditSummary] | None) -> dict[str, Any]:
    """Return the values that the template shows. `shuffled` has every row without its pixels, in a random order."""
    sheets = {source: _sheet(part, rows.names) for source, part in shuffled.groupby("source")}
    typical = {rows.names[row.label]: row.id for row in shuffled.drop_duplicates("label").itertuples()}
    examples = _examples(audit, rows.names) if audit else {}
    pictured = {id for listed in examples.values() for example in listed for id, _ in example.rows}
    pictured.update(typical.values(), *(ids for sheet in sheets.values() for ids in sheet.values()))
    images = rendering.thumbnails(rows, pictured)
    return {
        "template": "of_classes.html.jinja",
        "sheets": sheets,
        "examples": examples,
        "images": images,
        "class_counts": shuffled.groupby("source")["label"].nunique().to_dict(),
        "typical": {class_name: images[id] for class_name, id in typical.items()},
        "glyphs": rendering.glyphs(rows),
        "correlation": audit and rendering.data_url(audit.attached("correlation") or b""),
    }


def _examples(audit: Snapshot[AuditSummary], names: list[str]) -> dict[str, list[Example]]:
    """Return a few examples of each kind of finding, by the heading that they are shown under."""
    near, blank, suspects = (sample_of(audit, name) for name in ("near-duplicates", "blank", "suspects"))
    # The pairs are taken evenly from the closest to the farthest, so that a reader sees what the threshold lets in.
    near = near.sort_values("difference", kind="stable").iloc[:: max(1, math.ceil(len(near) / SHOWN))]
    by_heading = {
        heading: (
            Example([(row.id, f"{names[row.label]}\n{row.side}") for row in shown.itertuples()], f"{size:,} copies")
            for shown, size in groups
        )
        for heading, groups in groups_of_copies(audit, SHOWN // 2).items()
    } | {
        "Near-duplicates": (
            Example([(row.id1, names[row.label1]), (row.id2, names[row.label2])], f"{row.difference:.1%} apart")
            for row in near.itertuples()
        ),
        "Blank images": (
            Example([(row.id, names[row.label])]) for row in in_turns(blank, "source", SHOWN // 2).itertuples()
        ),
        "Labels that a model doubts (its suggestions, not checked by a person)": (
            Example([(row.id, names[row.label])], f"{names[row.suggested]}? {row.probability:.0%}")
            for row in suspects[suspects["rank"] <= audit.summary.doubted].head(2 * SHOWN).itertuples()
        ),
    }
    listed = {heading: list(examples) for heading, examples in by_heading.items()}
    return {heading: examples for heading, examples in listed.items() if examples}


def _sheet(shuffled: pd.DataFrame, names: list[str]) -> dict[str, list[str]]:
    """Return the ids of the first rows of each class, as many as fit on a sheet, in the order of the labels."""
    per_class = max(1, min(_MOST_OF_A_CLASS, SHEET_IMAGES // shuffled["label"].nunique()))
    chosen = shuffled.groupby("label").head(per_class).groupby("label")["id"].agg(list)
    return {names[label]: ids for label, ids in chosen.head(SHEET_IMAGES).items()}
