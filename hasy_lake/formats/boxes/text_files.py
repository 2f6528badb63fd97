"""The dialects with one file for each scan and one line for each box: YOLO, and Tesseract's box files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import IO

from hasy_lake.errors import LakeError
from hasy_lake.formats.boxes.stated import NoSample, StatedBox, region_of
from hasy_lake.labels import text
from hasy_lake.labels.spelling import without_zero_fraction
from hasy_lake.records.regions import Region

_TESSERACT_LINE = re.compile(r"(.*?)[ \t](-?\d+)\s+(-?\d+)\s+(-?\d+)\s+(-?\d+)(?:\s+(\d{1,6}))?\s*")


def read_yolo(stream: IO[bytes], names: Mapping[str, str] | None) -> Iterator[StatedBox]:
    """Yield the boxes of a YOLO file. `names` has the name of each class's number, if the source names them."""
    for number, line in text.lines(stream):
        first, *values = line.split() or [""]
        # A fifth number is a detector's confidence. More are the corners of a polygon or of a turned box.
        region = region_of(values[:4], "center") if len(values) <= 5 else region_of(values, "polygon")
        label = without_zero_fraction(first)
        if names is not None and label not in names:
            region = f"its class {first} has no name: there are {len(names)}, counted from 0"
        if isinstance(region, Region):
            region = region._replace(in_shares=True)
        yield StatedBox(f"line {number}", None, label if names is None else names.get(label), region)


def read_tesseract(stream: IO[bytes]) -> Iterator[StatedBox | NoSample]:
    """Yield the boxes of a file whose lines are a symbol, its left, bottom, right and top, and its page."""
    lines = [(f"line {number}", line, _TESSERACT_LINE.fullmatch(line)) for number, line in text.lines(stream)]
    uses = Counter(match.groups()[1:] for _, _, match in lines if match and match[1].strip())
    for where, line, match in lines:
        if line.startswith("WordStr "):
            fix = "Use box files with a box for each symbol, or cut the lines out and use `format: lines`."
            raise LakeError(f"{where} is the box of a whole line of text", fix)
        if match is None:
            yield StatedBox(where, None, None, "it is not a symbol and its box")
        elif not match[1].strip():
            yield NoSample(where, "it is a space or the end of a line")
        elif uses[match.groups()[1:]] > 1:
            yield StatedBox(where, None, match[1], "several symbols share its box, which may be that of their line")
        else:
            box = [float(value) for value in match.groups()[1:5]]
            frame = None if match[6] is None else int(match[6])
            yield StatedBox(where, None, match[1], Region(box, from_bottom=True, frame=frame))
