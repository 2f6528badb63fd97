"""What the bytes of a file tell before it is parsed: whether it is InkML, and whether it has any annotation."""

import re

ROOT_BYTES = 64 << 10
"""The number of bytes at the start of an XML file within which its root has to open."""
_INK_ROOT = re.compile(rb"(?:[^<]++|<!--.*?-->|<[?!][^>]*+>)*+<(?:[\w.-]+:)?ink[\s/>]", re.DOTALL)
_ANNOTATION = re.compile(rb"<(?:[\w.-]+:)?annotation[\s/>]")


def has_ink_root(start: bytes) -> bool:
    """Return whether the XML file that begins with `start` has the root `ink`, even if it is damaged further on."""
    return _INK_ROOT.match(_as_ascii(start[:ROOT_BYTES])) is not None


def has_annotation(data: bytes) -> bool:
    return _ANNOTATION.search(_as_ascii(data)) is not None


def _as_ascii(data: bytes) -> bytes:
    """Take the zero bytes out of UTF-16, which leaves its markup as ASCII."""
    return data.replace(b"\0", b"")
