"""A dataset holds classes on squares, or texts on lines. This refuses the settings that belong to the other kind."""

from collections.abc import Iterator, Mapping

from hasy_lake.errors import LakeError
from hasy_lake.params import TEXT_FLAWS, AuditParams, DatasetParams

LINE_HEIGHT = 128
"""The height of a dataset's lines, unless it sets `height`."""

_REMOVE = "Remove it."
_FOR_CLASSES = {
    "size": "Set `height` in its place.",
    "recipe": "Remove it: a line is only scaled to `height`.",
    "labels": _REMOVE,
    "label": _REMOVE,
    "merge": "To change texts, use `corrections`.",
    "classes": "To choose rows by their text, use `where`.",
    "per_class": "To choose rows, use `where`.",
}
"""The keys that a dataset of texts cannot have, each with its advice."""


def holds_texts(name: str, stated: DatasetParams, parts: Mapping[str, bool]) -> bool:
    """Return whether a dataset holds texts, given whether each of its sources or parents does. Refuse a mix."""
    with_texts = [part for part, has_texts in parts.items() if has_texts]
    with_classes = [part for part, has_texts in parts.items() if not has_texts]
    if with_texts and with_classes:
        cause = f"datasets.{name} cannot mix the texts of {with_texts[0]} with the classes of {with_classes[0]}"
        raise LakeError(cause, "Make a dataset of each.")
    if with_classes and stated.height:
        cause = f"datasets.{name} holds classes on squares, and `height` is for lines of text"
        raise LakeError(cause, "Set `size` in its place.")
    if with_classes:
        for setting in _settings_for_texts(stated):
            raise LakeError(f"datasets.{name} holds classes on squares, and `{setting}` is for lines of text", _REMOVE)
    if with_texts:
        for setting, fix in _settings_for_classes(stated):
            raise LakeError(f"datasets.{name} holds lines of text, and `{setting}` needs classes on squares", fix)
    return bool(with_texts)


def _settings_for_texts(stated: DatasetParams) -> Iterator[str]:
    """Yield each setting of a dataset that names a flaw of texts."""
    limits = (stated.audit or AuditParams()).model_dump(exclude_none=True)
    yield from (f"drop: {flaw}" for flaw in TEXT_FLAWS if flaw in stated.drop)
    yield from (f"audit.max_{flaw}" for flaw in TEXT_FLAWS if f"max_{flaw}" in limits)


def _settings_for_classes(stated: DatasetParams) -> Iterator[tuple[str, str]]:
    """Yield each setting of a dataset that has no meaning for texts, with its advice."""
    typed = stated.model_dump(exclude_defaults=True)
    yield from ((key, fix) for key, fix in _FOR_CLASSES.items() if key in typed)
    if "near_leaked" in stated.drop:
        yield "drop: near_leaked", "Use `drop: leaked`, which removes exact copies."
    limits = (stated.audit or AuditParams()).model_dump(exclude_none=True)
    yield from ((f"audit.{key}", _REMOVE) for key in ("max_imbalance", "max_near_duplicates") if key in limits)
