"""How a row is shown: as a card among many, and alone with all that is known of it."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hasy_lake.catalog.symbols import facts_of
from hasy_lake.imaging.gray import Pixels, encode_png
from hasy_lake.pages.direction import direction_of
from hasy_lake.views import explain
from hasy_lake.views.browsing.answers import Answers
from hasy_lake.views.browsing.dataset import OpenDataset
from hasy_lake.views.browsing.explorer import Explorer
from hasy_lake.views.browsing.filters import column_facets_of

MAP_SIDE = 32
"""The side of an image on a map, in pixels."""
_MOST_COPIES = 12
_MOST_PIXELS = 640 * 640
_SHOWN_ELSEWHERE = ("id", "label", "label_name", "fold", "leaked", "copies")

Card = dict[str, Any]


def classes_of(dataset: OpenDataset) -> list[dict[str, Any]]:
    """Describe each class, in the order of the labels."""
    if dataset.lines:
        return []
    sizes = np.bincount(dataset.labels, minlength=len(dataset.names)).tolist()
    return [
        {"name": name, "glyph": facts_of(name).unicode, "rows": size}
        for name, size in zip(dataset.names, sizes, strict=True)
    ]


def cards(dataset: OpenDataset, positions: Sequence[int], models: Sequence[Answers] = ()) -> list[Card]:
    """Return each row's image, label or text, and findings, with what each of `models` takes it for."""
    return [
        {
            "position": position,
            "id": id,
            "image": _data_url(png),
            **_target(dataset, id, position),
            "findings": [finding for finding, rows in dataset.findings.items() if rows[position]],
            "suggestion": dataset.suggestions.get(position),
            "answers": [int(model.predicted[position]) for model in models],
        }
        for position, id, png in zip(
            positions, dataset.ids_at(positions), dataset.pictures.pngs(positions), strict=True
        )
    ]


def _target(dataset: OpenDataset, id: str, position: int) -> Card:
    if dataset.lines is None:
        return {"label": int(dataset.labels[position])}
    text = dataset.table["text"][position].as_py()
    return {"text": text, "direction": direction_of(text), "shifted": dataset.lines.shifted_text(id, position)}


def details(explorer: Explorer, position: int) -> Card:
    """Return a row's card, with its columns, its copies and near-duplicates, and each model's guesses."""
    dataset = explorer.dataset
    groups = dataset.codes("duplicate_group")[0]
    group = dataset.shuffled[groups[dataset.shuffled] == groups[position]]
    # Only a few are shown, so one of each label or text comes first.
    first_of_label = group[np.unique(dataset.codes(dataset.target.column)[0][group], return_index=True)[1]]
    copies = [other for other in dict.fromkeys([*first_of_label.tolist(), *group.tolist()]) if other != position]
    paired = dataset.near_pairs[(groups[dataset.near_pairs] == groups[position]).any(axis=1)].ravel()
    near = paired[groups[paired] != groups[position]].tolist()

    def with_splits(positions: list[int]) -> list[Card]:
        shown = cards(dataset, positions[:_MOST_COPIES])
        return [card | {"split": dataset.table["split"][card["position"]].as_py()} for card in shown]

    [card] = cards(dataset, [position])
    card |= {
        "facts": list(_facts(dataset, position)),
        "guesses": list(_guesses(explorer, position)),
        "copies": with_splits(copies),
        "copy_count": len(copies),
        "group": dataset.table["duplicate_group"][position].as_py(),
        "near": with_splits(near),
        "size": [dataset.pictures.size] * 2,
        "notes": [],
        "page": dataset.table["page"][position].as_py() if "page" in column_facets_of(dataset) else None,
    }
    if lines := dataset.lines:
        card["size"][0] = int(lines.widths[position])
        card["notes"] = list(lines.notes(card["id"]))
    return card


def _facts(dataset: OpenDataset, position: int) -> Iterator[tuple[str, str]]:
    [row] = dataset.columns.slice(position, 1).to_pylist()
    if dataset.lines:
        yield "length", f"{len(row.pop('text')):,}"
    else:
        yield "label", f"{row['label_name']} (number {row['label']})"
    yield "split", row.pop("split")
    for name, value in row.items():
        if name == "given_label" and value is not None:
            yield name, dataset.names[value]
        elif name not in _SHOWN_ELSEWHERE and value is not None:
            yield name, f"{value:.4g}" if isinstance(value, float) else str(value)


def _guesses(explorer: Explorer, position: int) -> Iterator[dict[str, Any]]:
    """Yield each model's likeliest labels for a row. A model with no table of guesses has only its test rows' first."""
    tables = {guesses.summary.model: guesses for guesses in explorer.dataset.guesses}
    for name, model in explorer.models.items():
        top = [(int(model.predicted[position]), float(model.probability[position]))] if model.answered[position] else []
        if name in tables:
            [row] = explorer.dataset.likeliest(tables[name]).slice(position, 1).to_pylist()
            top = list(zip(row["top"] or [], row["top_probabilities"] or [], strict=False)) or top
        if top:
            yield {"model": name, "top": top, "is_tested": bool(model.answered[position])}


def stage_card(stage: explain.Stage) -> Card:
    """Return one of a row's stages, with its image at a size that a page can take."""
    height, width = stage.image.shape
    return {"title": stage.title, "image": picture(stage.image), "size": [width, height], "facts": stage.lines}


def picture(image: Pixels) -> str:
    """Return an image as a data URL, made smaller if it is large."""
    if (scale := (_MOST_PIXELS / image.size) ** 0.5) < 1:
        size = [max(1, round(side * scale)) for side in image.shape[::-1]]
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    return _data_url(encode_png(np.ascontiguousarray(image)))


def map_inks(dataset: OpenDataset, positions: Sequence[int]) -> NDArray[np.uint8]:
    """Return these rows' images as a map draws them: `MAP_SIDE` pixels square with a margin, and with 255 for ink."""
    inks = np.zeros((len(positions), MAP_SIDE, MAP_SIDE), np.uint8)
    step = max(1, (16 << 20) // dataset.pictures.size**2)  # Large images are shrunk a few at a time.
    for start in range(0, len(positions), step):
        for ink, image in zip(inks[start:], dataset.pictures.images(positions[start : start + step]), strict=False):
            light = image if dataset.ink == "light" else ~image
            ink[2:-2, 2:-2] = cv2.resize(light, (MAP_SIDE - 4, MAP_SIDE - 4), interpolation=cv2.INTER_AREA)
    return inks


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
