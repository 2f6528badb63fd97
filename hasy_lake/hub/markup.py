"""A card's YAML and Markdown, in which users' text stays text."""

import io
import re
from functools import cache
from typing import Any

import jinja2
from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter


class _CardRepresenter(SafeRepresenter):
    """A representer is added to a class. On the library's own, it would change all the YAML that the process writes."""


def card(package: str, template: str, metadata: dict[str, Any], **values: Any) -> str:
    """Return a card: `metadata` as a YAML block, and then a template of `package` filled with `values`."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _CardRepresenter
    yaml.default_flow_style = False
    yaml.width = 1 << 16
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.add_representer(str, _quoted_unless_plain)
    text = io.StringIO()
    yaml.dump(metadata, text)
    return f"---\n{text.getvalue()}---\n\n{_templates(package).get_template(template).render(values)}"


@cache
def _templates(package: str) -> jinja2.Environment:
    """Return a package's templates. They are kept, since compiling one takes longer than a small build."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "text": _as_text,
        "block": _as_block,
        "n": "{:,}".format,
        "py": repr,
        "share": "{:.2%}".format,
    }
    return environment


def _quoted_unless_plain(representer: Any, text: str) -> Any:
    """Write a string in quotes, unless it is a plain lower-case word.

    YAML 1.1 and 1.2 disagree on `no`, `y` and `1_000`. In quotes, those are text to both.
    """
    plain = re.fullmatch(r"[a-z][a-z0-9_/.-]{3,}", text) and text not in ("true", "false", "null")
    return representer.represent_scalar("tag:yaml.org,2002:str", text, style=None if plain else '"')


def _as_text(value: object) -> str:
    """Return one line of Markdown that shows `value` as it is, with no markup, no HTML and no break in a table."""
    line = " ".join(str(value).split())
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # A backslash goes before each character of Markdown, and before what would open a list, as `-` or `1.` would.
    line = re.sub(r"[\\`*_\[\]|#~$]|^[-+=]", r"\\\g<0>", line)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", line)


def _as_block(value: str, language: str = "text") -> str:
    """Return `value` as a code block, whose fence is longer than any run of backticks inside it."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", value)))
    return f"{fence}{language}\n{value.strip()}\n{fence}"
