"""What the report shows of a dataset of texts: lines above their texts, the characters and the lengths."""

import base64
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np
import pandas as pd

from hasy_lake.hub.texts import named_characters, shown_character
from hasy_lake.imaging.montage import shrunk_to_fit
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.report.examples import Example, groups_of_copies, in_turns, sample_of
from hasy_lake.report.rendering import counted
from hasy_lake.report.tallies import part

SHOWN = 8
"""The most examples under a heading, and the number of samples of each source."""
LISTED_CHARACTERS = 600
_LISTED_PAGES = 20
_BARS = 30
_SLIGHT = 1.2
"""A line may be this many times too wide or narrow, and still look right."""
_HEIGHT, _WIDTH = 64, 1600
"""A line's picture is shrunk to fit in this many pixels."""


def section(rows: DatasetRows, shuffled: pd.DataFrame, audit: Snapshot[AuditSummary] | None) -> dict[str, Any]:
    """Return the values that the template shows. `shuffled` has every row without its pixels, in a random order."""
    samples = {
        source: [Example([(line.id, line.text)]) for line in lines.head(SHOWN).itertuples()]
        for source, lines in shuffled.groupby("source")
    }
    examples = _examples(audit) if audit else {}
    ids = {id for listed in (*samples.values(), *examples.values()) for example in listed for id, _ in example.rows}
    values = {
        "template": "of_texts.html.jinja",
        "sheets": samples,
        "examples": examples,
        "images": _pictures(rows, ids),
        "lengths": _lengths(shuffled["text"].str.len()),
    }
    return values | ({"characters": _characters(audit), "shifted_pages": _shifted_pages(audit)} if audit else {})


def _examples(audit: Snapshot[AuditSummary]) -> dict[str, list[Example]]:
    """Return a few examples of each kind of finding, by the heading that they are shown under."""

    def each(lines: pd.DataFrame, notes: Iterable[str]) -> Iterator[Example]:
        for line in in_turns(lines.assign(note=list(notes)), "source", SHOWN).itertuples():
            yield Example([(line.id, line.text)], line.note)

    blank, misfits, odd = (sample_of(audit, name) for name in ("blank", "misfits", "odd-characters"))
    misfits["ratio"] = misfits["width"] / misfits["expected_width"].clip(lower=1)
    misfits = misfits.sort_values("ratio", key=lambda ratios: -abs(np.log(ratios)), kind="stable")
    unseen, rare = odd[odd["unseen"] != ""], odd[(odd["rare"] != "") & (odd["unseen"] == "")]
    by_heading = {
        heading: (
            Example([(line.id, line.text) for line in shown.itertuples()], f"{size:,} copies. Shown: {_places(shown)}")
            for shown, size in groups
        )
        for heading, groups in groups_of_copies(audit, SHOWN // 2).items()
    } | {
        "Blank lines": each(blank, blank["side"]),
        "Lines whose width does not fit their text": each(misfits, map(_misfit, misfits["ratio"], misfits["shift"])),
        "Characters that training never sees": each(unseen, map(named_characters, unseen["unseen"])),
        "Other rare characters": each(rare, map(named_characters, rare["rare"])),
    }
    listed = {heading: list(examples) for heading, examples in by_heading.items()}
    return {heading: examples for heading, examples in listed.items() if examples}


def _places(copies: pd.DataFrame) -> str:
    return ", ".join(copies["side"] + " of " + copies["source"])


def _misfit(ratio: float, shift: int) -> str:
    note = f"It is {max(ratio, 1 / ratio):,.1f} times too {'wide' if ratio > 1 else 'narrow'} for its text."
    if 1 / _SLIGHT < ratio < _SLIGHT:
        note = "Its own width is about right."
    if shift:
        place = f"{counted(abs(shift), 'line')} {'further on' if shift > 0 else 'before'}"
        note += f" It is in a run of lines that fit the text {place}."
    return note


def _shifted_pages(audit: Snapshot[AuditSummary]) -> list[tuple[str, int]]:
    """Return the pages with the most lines in shifted runs, each with the number of those lines."""
    misfits = part(audit, "misfits")
    return Counter(misfits["page"][misfits["shift"] != 0].dropna()).most_common(_LISTED_PAGES)


def _characters(audit: Snapshot[AuditSummary]) -> list[dict[str, Any]]:
    """Return the characters in the order of their codes. If they are too many, the unseen and the commonest stay."""
    characters = part(audit, "characters").sort_values(["unseen", "count"], ascending=False, kind="stable")
    listed = characters.head(LISTED_CHARACTERS).sort_index().to_dict("records")
    return [each | {"shown": shown_character(each["character"])} for each in listed]


def _lengths(lengths: pd.Series) -> dict[str, Any]:
    """Return the shortest, the median and the longest length, and the number of rows in each range of lengths."""
    step = math.ceil(lengths.max() / _BARS)
    bars = [
        (str(place + 1) if step == 1 else f"{place * step + 1}-{(place + 1) * step}", int(count))
        for place, count in enumerate(np.bincount((lengths - 1) // step))
    ]
    median = int(lengths.quantile(0.5, interpolation="lower"))
    return {"shortest": int(lengths.min()), "median": median, "longest": int(lengths.max()), "bars": bars}


def _pictures(rows: DatasetRows, ids: set[str]) -> dict[str, str]:
    """Return each of these rows' images as a data URL. They are JPEGs, as PNGs of scans would make the page huge."""
    pictures = {}
    for row in rows.with_ids(ids, ["id", "pixels"]):
        image = cv2.imdecode(np.frombuffer(row["pixels"], np.uint8), cv2.IMREAD_GRAYSCALE)
        assert image is not None
        small = shrunk_to_fit(np.asarray(image, np.uint8), _HEIGHT, _WIDTH)
        jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
        pictures[row["id"]] = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return pictures
