"""What the bytes of a file tell before it is parsed: whether it is InkML, and whether it has any annotation."""

import re

from hasy_lake.formats.base.xml import root_tag

_ANNOTATION = re.compile(rb"<(?:[\w.-]+:)?annotation[\s/>]")


def has_ink_root(start: bytes) -> bool:
    """Return whether the XML file that begins with `start` has the root `ink`, even if it is damaged further on."""
    return root_tag(start) == "ink"


def has_annotation(data: bytes) -> bool:
    # Taking the zero bytes out of UTF-16 leaves its markup as ASCII.
    return _ANNOTATION.search(data.replace(b"\0", b"")) is not None
