"""The dialects that are written as XML: Pascal VOC, which LabelImg writes, and CVAT's own."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element

from hasy_lake.errors import LakeError
from hasy_lake.formats.base import xml
from hasy_lake.formats.boxes.stated import NoSample, StatedBox, region_of, size_of
from hasy_lake.imaging.gray import BadSample
from hasy_lake.records.regions import Region

MAX_BYTES = 128 << 20
"""CVAT writes all the pages of a project into one file."""


def read_voc(stream: IO[bytes]) -> Iterator[StatedBox]:
    root = _parse(stream)
    size = size_of(root.findtext("size/width"), root.findtext("size/height"))
    for number, entry in enumerate(root.iterfind("object"), 1):
        region: Region | str = "it has no `bndbox`"
        if (box := entry.find("bndbox")) is not None:
            # CVAT keeps a box's angle among its attributes.
            degrees = entry.findtext("attributes/attribute[name='rotation']/value")
            region = region_of(map(box.findtext, ("xmin", "ymin", "xmax", "ymax")), "corners", size, degrees)
        yield StatedBox(f"object {number}", root.findtext("filename"), entry.findtext("name"), region)


def read_cvat(stream: IO[bytes]) -> Iterator[StatedBox | NoSample]:
    root = _parse(stream)
    if root.find("track") is not None:
        raise LakeError("it holds the tracks of a video", "Export it as `CVAT for images`.")
    for page, image in enumerate(root.iterfind("image"), 1):
        size = size_of(image.get("width"), image.get("height"))
        for number, shape in enumerate(image, 1):
            where = f"image {page}, shape {number}"
            if shape.tag == "tag":
                yield NoSample(where, "it is a tag of the whole page")
                continue
            if shape.tag == "box":
                region = region_of(map(shape.get, ("xtl", "ytl", "xbr", "ybr")), "corners", size, shape.get("rotation"))
            elif shape.tag == "polygon":
                region = region_of(re.split("[,;]", shape.get("points", "")), "polygon", size)
            else:
                region = f"it is a {shape.tag}, and no box"
            yield StatedBox(where, image.get("name", ""), shape.get("label"), region)


def _parse(stream: IO[bytes]) -> Element:
    """Parse a file, or fail the source. Nobody knows how many boxes a damaged file has, so it cannot be a reject."""
    try:
        return xml.parse(xml.read(stream, MAX_BYTES), max_bytes=MAX_BYTES)
    except BadSample as error:
        raise LakeError(str(error), "Export it again, or move it away.") from None
