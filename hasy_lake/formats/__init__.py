"""The formats in which samples are released. Each module turns one format's files into records, without Spark.

A new format is a module here that ends in `READER = ...`. `base/reader.py` lists all that its reader can declare.
"""

import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import Reader
from hasy_lake.params import SourceParams, did_you_mean, refuse_unknown, validate

NAMES = [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__) if module.name != "base"]


def reader(layout: Mapping[str, Any], where: str) -> Reader:
    """Return the reader for one layout of a source. `where` is the dotted key of its settings, for messages."""
    name = str(layout["format"]).lower()
    if name not in NAMES:
        raise LakeError(
            f"{where}.format: unknown format `{name}`{did_you_mean(name, NAMES)}",
            f"Use one of: {', '.join(NAMES)}.",
        )
    reader_class = _reader_class(name).class_for(layout)
    _check_keys(layout, list(reader_class.model_fields), where)
    return validate(reader_class, {**layout, "format": name}, where)


def check_spelling(layout: Mapping[str, Any], where: str) -> None:
    """Refuse a key that no format knows. A source that seems to lack `format` may have misspelt that very key."""
    _check_keys(layout, [key for name in NAMES for key in _reader_class(name).model_fields], where)


def _reader_class(name: str) -> type[Reader]:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}").READER


def _check_keys(layout: Mapping[str, Any], keys: list[str], where: str) -> None:
    try:
        refuse_unknown(layout, [*SourceParams.model_fields, *keys])
    except ValueError as error:
        raise LakeError(f"{where}: {error}", "Correct that setting.") from None
