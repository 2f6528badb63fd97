"""Putting stylesheets and ES modules inside a page, so that the page needs no other file and no build step.

A module imports another by its folder and name, as in `import { h } from "shared/dom.js"`. The page gets an import map
that gives each of those names the module's text as a data URL.
"""

import base64
import json
import re
from collections.abc import Mapping
from importlib.resources import files
from importlib.resources.abc import Traversable

from markupsafe import Markup

Folders = Mapping[str, Traversable]
"""Folders of assets, by the name that stands before the slash in an import."""

SHARED: Folders = {"shared": files(__package__) / "shared"}
_IMPORT = re.compile(r'^import [^"]*"([^"]+)";$', re.MULTILINE)


def styles(*names: str, folders: Folders = SHARED) -> Markup:
    """Return a `<style>` element that holds these stylesheets, such as `shared/base.css`."""
    return Markup("<style>\n{}</style>").format(Markup("\n".join(_text(name, folders) for name in names)))


def scripts(entry: str, folders: Folders = SHARED, nonce: str = "") -> Markup:
    """Return the `<script>` elements that run the module `entry`, with every module that it imports.

    The page's content security policy must allow the `nonce`, or else `'unsafe-inline' data:`.
    """
    addresses: dict[str, str] = {}
    waiting = [entry]
    while waiting:
        if (name := waiting.pop()) not in addresses:
            code = _text(name, folders)
            waiting += _IMPORT.findall(code)
            named = f"{code}//# sourceURL={name}\n"  # The browser's tools and errors then show the module's name.
            addresses[name] = f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(named.encode()).decode()}"
    elements = Markup(
        '<script type="importmap" nonce="{0}">{1}</script>\n<script type="module" nonce="{0}">{2}</script>'
    )
    return elements.format(nonce, Markup(json.dumps({"imports": addresses})), Markup(f"import {json.dumps(entry)};"))


def _text(name: str, folders: Folders) -> str:
    folder, _, path = name.partition("/")
    return {**SHARED, **folders}[folder].joinpath(path).read_text("utf-8")
