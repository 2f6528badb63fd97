"""Reading YAML as people type it: version 1.2, as DVC reads it, where `no` is text. Keys and `007` stay text too."""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from hasy_lake.errors import LakeError

MAX_VALUES = 100_000
MAX_DEPTH = 30
_TAG = "tag:yaml.org,2002:"


def parse_yaml(text: bytes) -> Any:
    """Parse one YAML document into plain values, or raise a LakeError that says what is wrong with it."""
    yaml = YAML(typ="safe", pure=True)
    try:
        if (root := yaml.compose(text)) is None:
            return None
        _keep_spelling(root)
        return yaml.constructor.construct_document(root)
    except RecursionError:
        raise _too_deep() from None
    except (YAMLError, ValueError, TypeError) as error:
        raise no_break_space(text) or LakeError(f"not valid YAML: {error}", "Correct that line.") from None


def no_break_space(text: bytes) -> LakeError | None:
    """Return an error that names the line, if a no-break space stands where YAML needs a space.

    Such a space is the likely cause of any fault in a file that was pasted from a web page.
    """
    if match := re.search(rb"^(?: *|[^#\n]*[:,{-] *)\xc2\xa0", text, re.MULTILINE):
        line = text.count(b"\n", 0, match.end()) + 1
        return LakeError(f"line {line} has a no-break space, which YAML takes for a letter", "Type a space there.")
    return None


def _keep_spelling(root: Node) -> None:
    """Mark as text every key and every number whose spelling matters, and enforce the limits on size and depth.

    An alias is walked each time that it is used, so the limits hold for the document that it would expand to.
    """
    waiting = [(root, 0, False)]
    for count, (node, depth, is_key) in enumerate(waiting):
        if depth > MAX_DEPTH:
            raise _too_deep()
        if max(count, len(waiting)) > MAX_VALUES:
            raise LakeError(f"with its aliases it is past the limit of {MAX_VALUES:,} values", "Use fewer aliases.")
        if isinstance(node, MappingNode):
            waiting += [(child, depth + 1, child is pair[0]) for pair in node.value for child in pair]
        elif not isinstance(node, ScalarNode):
            waiting += [(child, depth + 1, False) for child in node.value]
        else:
            # JSON escapes a character beyond 16 bits as two halves, and this joins them again.
            node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
            if (is_key and node.tag != f"{_TAG}merge") or _would_lose_spelling(node):
                node.tag = f"{_TAG}str"


def _would_lose_spelling(node: ScalarNode) -> bool:
    """Whether reading the value as a number would change how it is written, as for the labels `01` and `1.10`.

    A setting that is a number still accepts such a text.
    """
    return node.tag in (f"{_TAG}int", f"{_TAG}float") and bool(re.fullmatch(r"\+.*|-?0\d.*|.*\.\d+0", node.value))


def _too_deep() -> LakeError:
    return LakeError(f"it is nested past the limit of {MAX_DEPTH} levels", "Look for brackets that are not closed.")
