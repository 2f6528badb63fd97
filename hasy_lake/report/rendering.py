"""What the report and the review page share: templates that escape all text, and images within the page."""

import base64
import re
from collections.abc import Collection
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup, escape

from hasy_lake.imaging import montage
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake.rows import DatasetRows


def fill(template: str, **values: Any) -> bytes:
    """Return a template of this package filled with `values`, in which all text is escaped for HTML."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "share": "{:.1%}".format, "score": "{:.2%}".format, "code": _with_code}
    return environment.get_template(template).render(values).encode()


def _with_code(text: str) -> Markup:
    """Escape a message, and show the commands that it has between backticks as code."""
    return Markup(re.sub("`((?:hasy-lake |--)[^`]+)`", r"<code>\1</code>", str(escape(text))))


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def thumbnails(rows: DatasetRows, ids: Collection[str]) -> dict[str, str]:
    """Return the image of each row with one of these ids as a data URL, by its id."""
    size = rows.normalized.summary.size
    images = {
        row["id"]: np.frombuffer(row["pixels"], np.uint8).reshape(size, size)
        for row in rows.with_ids(ids, ["id", "pixels"])
    }
    return {id: data_url(encode_png(montage.fit(image) if size > 128 else image)) for id, image in images.items()}
