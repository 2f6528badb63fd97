"""The dialects that are written as JSON: COCO, and the exports of Label Studio, LabelMe and CreateML."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import IO, Any
from urllib.parse import unquote

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.box_files import Dialect
from hasy_lake.formats.boxes.stated import NoSample, StatedBox, flat, region_of, size_of, turned
from hasy_lake.records.regions import Region

MAX_BYTES = 256 << 20
"""A file is parsed whole, which takes about ten times its size in memory."""

Entries = Iterator[StatedBox | NoSample]


def read_json(stream: IO[bytes], dialect: Dialect) -> Entries:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LakeError(f"it is past the limit of {MAX_BYTES >> 20} MiB", "Export the pages in several parts.")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise LakeError(f"it is not valid JSON ({error})", "Export it again.") from None
    del data
    try:
        yield from DIALECTS[dialect](document)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else f"it is laid out otherwise ({error})"
        raise LakeError(f"it looks like {dialect}, but {cause}", "Export it again, or move it away.") from None


def _coco(document: Any) -> Entries:
    images, categories = (_by_id(document, part) for part in ("images", "categories"))
    for number, entry in enumerate(document["annotations"], 1):
        where = f"annotation {number}"
        image = images.get(str(entry.get("image_id")))
        category = categories.get(str(entry.get("category_id")))
        if entry.get("iscrowd") in (1, "1"):
            yield NoSample(where, "it marks a crowd")
        elif image is None:
            unlisted = str(entry.get("image_id"))
            yield StatedBox(where, f"image {unlisted}", None, f"its image {unlisted} is not among the file's `images`")
        elif category is None:
            fault = f"its category {entry.get('category_id')} is not among the file's `categories`"
            yield StatedBox(where, str(image["file_name"]), None, fault)
        else:
            yield StatedBox(where, str(image["file_name"]), category["name"], _coco_region(entry, image))


def _by_id(document: Any, part: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for entry in document[part]:
        if entries.setdefault(str(entry["id"]), entry) != entry:
            raise LakeError(f"two of its `{part}` have the id {entry['id']}", "Give each an id of its own.")
    return entries


def _coco_region(entry: Any, image: Any) -> Region | str:
    size = size_of(image.get("width"), image.get("height"))
    if entry.get("bbox"):
        attributes = entry.get("attributes")  # CVAT keeps a box's angle there.
        degrees = attributes.get("rotation") if type(attributes) is dict else 0
        # Detectron2 writes the mode 0 for a box of two corners.
        return region_of(entry["bbox"], "corners" if entry.get("bbox_mode") == 0 else "xywh", size, degrees)
    polygons = entry.get("segmentation")
    if isinstance(polygons, list) and len(polygons) == 1:
        return region_of(polygons[0], "polygon", size)
    return "it has no `bbox`"


def _labelme(document: Any) -> Entries:
    size = size_of(document.get("imageWidth"), document.get("imageHeight"))
    for number, shape in enumerate(document["shapes"], 1):
        kind, points = shape.get("shape_type") or "polygon", shape["points"]
        if kind == "rectangle":  # Its corners are in the order in which the mouse was dragged.
            xs, ys = zip(*points, strict=True)
            region = region_of([min(xs), min(ys), max(xs), max(ys)], "corners", size)
        else:
            region = region_of(flat(points), "polygon", size) if kind == "polygon" else f"it is a {kind}, and no box"
        yield StatedBox(f"shape {number}", document.get("imagePath"), shape.get("label"), region)


def _create_ml(document: Any) -> Entries:
    for page, image in enumerate(document, 1):
        for number, entry in enumerate(image["annotations" if "annotations" in image else "annotation"], 1):
            region = region_of([entry["coordinates"].get(key) for key in ("x", "y", "width", "height")], "center")
            named = str(image["image" if "image" in image else "imagefilename"])
            yield StatedBox(f"image {page}, annotation {number}", named, entry.get("label"), region)


def _label_studio(document: Any) -> Entries:
    for place, task in enumerate(document, 1):
        where = f"task {task.get('id', place)}"
        if "data" in task:
            done = [annotation for annotation in task["annotations"] if not annotation.get("was_cancelled")]
            done = [annotation for annotation in done if annotation.get("ground_truth")] or done
            if len(done) > 1:
                raise LakeError(f"{where} has {len(done)} annotations", "Delete all but one, or mark it ground truth.")
            shapes = _merged_results(done[0]["result"]) if done else []
        else:  # The short export has each tool's shapes under the tool's name.
            tools = (value for value in task.values() if isinstance(value, list))
            shapes = [shape for tool in tools for shape in tool if type(shape) is dict and "original_width" in shape]
        for number, shape in enumerate(shapes, 1):
            keys = ("rectanglelabels", "polygonlabels", "labels", "choices", "text")
            labels = next((shape[key] for key in keys if shape.get(key)), [None])
            region = _label_studio_region(shape) if len(labels) == 1 else f"it has {len(labels)} labels"
            yield StatedBox(f"{where}, region {number}", _task_image(task.get("data", task)), labels[0], region)


def _merged_results(results: Any) -> list[dict[str, Any]]:
    """Join the results that share an id, such as a rectangle and its label. Leave out those about the whole page."""
    merged: defaultdict[object, dict[str, Any]] = defaultdict(dict)
    for number, result in enumerate(results):
        merged[result.get("id", number)] |= {**result, **result.get("value", {})}
    return [shape for shape in merged.values() if "original_width" in shape]


def _task_image(data: dict[str, Any]) -> str:
    """Return the path in the address of a task's image."""
    keys: list[str] = [key for key in ("image", "img", "ocr") if key in data] or list(data)
    address = unquote(data[keys[0]])
    return address.partition("?d=")[2] or address.partition("?")[0]


def _label_studio_region(shape: dict[str, Any]) -> Region | str:
    """Return a shape, which is in percent of its page, in pixels."""
    width, height = float(shape["original_width"]), float(shape["original_height"])
    if shape.get("image_rotation"):
        return "it was drawn on a page that was turned in Label Studio"
    if "points" in shape:
        corners = flat((x * width / 100, y * height / 100) for x, y in shape["points"])
        return region_of(corners, "polygon", (width, height))
    if "height" not in shape or "radiusX" in shape:
        return "it is neither a box nor a polygon"
    left, top = shape["x"] * width / 100, shape["y"] * height / 100
    box = left, top, left + shape["width"] * width / 100, top + shape["height"] * height / 100
    return Region(turned(box, shape.get("rotation") or 0, about=(left, top)), (width, height))


DIALECTS: dict[Dialect, Callable[[Any], Entries]] = {
    "COCO": _coco,
    "LabelMe": _labelme,
    "CreateML": _create_ml,
    "Label Studio": _label_studio,
}
