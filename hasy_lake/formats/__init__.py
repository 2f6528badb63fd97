"""Files to records, one module per format. Plain Python: no Spark."""

import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import Reader
from hasy_lake.params import SourceParams, did_you_mean, refuse_unknown, validate

NAMES = [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__) if module.name != "base"]


def reader(layout: Mapping[str, Any], where: str) -> Reader:
    """The reader for one layout of a source, whose settings stand at the dotted key `where`."""
    name = str(layout["format"]).lower()
    if name not in NAMES:
        raise LakeError(
            f"{where}.format: unknown format `{name}`{did_you_mean(name, NAMES)}",
            f"Use one of: {', '.join(NAMES)}.",
        )
    model = _model(name)
    _check_keys(layout, list(model.model_fields), where)
    return validate(model, {**layout, "format": name}, where)


def check_spelling(layout: Mapping[str, Any], where: str) -> None:
    """For a source with no `format`, which may itself be the misspelt key."""
    _check_keys(layout, [key for name in NAMES for key in _model(name).model_fields], where)


def _model(name: str) -> type[Reader]:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}").READER


def _check_keys(layout: Mapping[str, Any], keys: list[str], where: str) -> None:
    try:
        refuse_unknown(layout, [*SourceParams.model_fields, *keys])
    except ValueError as error:
        raise LakeError(f"{where}: {error}", "Correct that setting.") from None
