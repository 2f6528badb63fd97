"""Parsing a user's XML file within limits, for every format that is written in XML."""

import re
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from hasy_lake.imaging.gray import BadSample

MAX_BYTES = 16 << 20
MAX_DEPTH = 50
ROOT_BYTES = 64 << 10
"""The number of bytes at the start of a file within which its root is looked for."""
_ROOT = re.compile(rb"(?:[^<]++|<!--.*?-->|<(?!!--)[?!][^>]*+>)*+<(?:[\w.-]+:)?([\w.-]{1,40})[\s/>]", re.DOTALL)


def read(stream: IO[bytes], max_bytes: int = MAX_BYTES) -> bytes:
    """Return the bytes of an XML file, or one byte more than `parse` accepts."""
    return stream.read(max_bytes + 1)


def parse(data: bytes, opaque: str | None = None, max_bytes: int = MAX_BYTES) -> Element:
    """Return the root of an XML file, with no namespace in any tag. A faulty file raises `BadSample`.

    What lies within an element with the tag `opaque` is left as it is, and may be nested to any depth.
    """
    if len(data) > max_bytes:
        raise BadSample(f"the file is past the limit of {max_bytes >> 20} MiB")
    try:
        root: Element = ElementTree.fromstring(data)
    except DefusedXmlException:
        raise BadSample("it declares XML entities, which are never expanded") from None
    except (ParseError, ValueError, LookupError) as error:
        raise BadSample(f"it is not well-formed XML ({error})" if data else "the file is empty") from None
    level = [root]
    for _ in range(MAX_DEPTH + 1):
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
        level = [child for element in level if element.tag != opaque for child in element]
        if not level:
            return root
    raise BadSample(f"its elements are nested more than {MAX_DEPTH} deep")


def root_tag(start: bytes) -> str | None:
    """Return the tag of the root of the XML file that begins with `start`, even if the file is damaged further on."""
    # Taking the zero bytes out of UTF-16 leaves its markup as ASCII.
    match = _ROOT.match(start[:ROOT_BYTES].replace(b"\0", b""))
    return match[1].decode() if match else None
