"""METS, in which libraries and OCR-D list the files of each page. It finds a scan that no name leads to."""

import posixpath
import re
from urllib.parse import unquote, urlsplit

from hasy_lake.archives.members import Member, reading
from hasy_lake.formats.base import xml
from hasy_lake.imaging.gray import BadSample

NAME = re.compile(r"mets[^/]*\.xml$", re.IGNORECASE)
_ADDRESS = "{http://www.w3.org/1999/xlink}href"


def files_of_pages(member: Member) -> list[list[str]]:
    """Return the paths of each page's files. A faulty METS gives none, and so leaves its pages to their names."""
    try:
        with reading(member.origin):
            root = xml.parse(xml.read(member.stream))
    except BadSample:
        return []
    folder = posixpath.dirname(member.path)
    paths = {
        file.get("ID"): posixpath.normpath(posixpath.join(folder, path_in(place.get(_ADDRESS, ""))))
        for file in root.iter("file")
        for place in file.findall("FLocat")
    }
    # A logical division, such as an article, points at the files of several pages.
    maps = [each for each in root.findall("structMap") if each.get("TYPE", "").lower() != "logical"]
    pages = (page for each in maps for page in each.iter("div") if page.find("div[@ORDER]") is None)
    named = ([each.get("FILEID") for pointer in page.findall("fptr") for each in pointer.iter()] for page in pages)
    return [[paths[file] for file in files if file in paths] for files in named]


def path_in(address: str) -> str:
    """Return the path of a file that may be named by an address. Nothing is ever fetched."""
    if not re.match(r"\s*(file|https?)://", address):
        return address
    try:
        # Some programs write a relative path as `file://./a.xml`.
        return unquote(urlsplit(re.sub(r"^file://(?!/)", "", address.strip())).path)
    except ValueError:
        return ""
