"""What the report and the review page share: templates that escape all text, and images within the page."""

import base64
import re
from collections.abc import Collection
from functools import partial
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup, escape

from hasy_lake.imaging import montage
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.pages import assets
from hasy_lake.pages.direction import direction_of

_ASSETS = {"report": files(__package__) / "assets"}


def fill(template: str, **values: Any) -> bytes:
    """Return a template of this package filled with `values`, in which all text is escaped for HTML."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "share": percent, "counted": counted, "code": _with_code}
    environment.filters["direction"] = direction_of
    environment.globals |= {
        "styles": partial(assets.styles, folders=_ASSETS),
        "scripts": partial(assets.scripts, folders=_ASSETS),
    }
    return environment.get_template(template).render(values).encode()


def counted(count: int, one: str, many: str | None = None) -> str:
    """Write a count with its noun, as in `1 row` and `2,048 rows`."""
    return f"1 {one}" if count == 1 else f"{count:,} {many or one + 's'}"


def percent(share: float) -> str:
    """Write a share to a tenth of a percent, but never write some as none."""
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _with_code(text: str) -> Markup:
    """Escape a message, and show what it has between backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def glyphs(rows: DatasetRows) -> dict[str, str]:
    """Return the Unicode character of each class that has one, by the class's name."""
    summary = rows.normalized.summary
    return {name: glyph for name, glyph in zip(summary.names, summary.unicode, strict=False) if glyph}


def thumbnails(rows: DatasetRows, ids: Collection[str]) -> dict[str, str]:
    """Return the image of each row with one of these ids as a data URL, by its id."""
    size = rows.normalized.summary.size
    images = {
        row["id"]: np.frombuffer(row["pixels"], np.uint8).reshape(size, size)
        for row in rows.with_ids(ids, ["id", "pixels"])
    }
    return {id: data_url(encode_png(montage.fit(image) if size > 128 else image)) for id, image in images.items()}
