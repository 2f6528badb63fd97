"""The files that name YOLO's classes, and which of them is meant for a file of boxes."""

import posixpath
import re
from collections.abc import Mapping

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.yamltext import parse_yaml

Names = dict[str, str]
"""The name of each class, by its number as text."""

NAMES_FILE = re.compile(
    r"(.*/)?((_?classes|labels|names|(class|label)_?(names|list))\.txt|[^/]*\.(names|labels|ya?ml))", re.IGNORECASE
)
_MAX_BYTES = 4 << 20
_NUMBERED = re.compile(r"\s*(\d+)(?:\s*[:,;]\s*|\s+)(\S.*)")


def read_names(member: Member) -> Names | None:
    """Return the names in a YAML file's `names`, or on the lines of any other file. Other YAML gives None."""
    data = member.stream.read(_MAX_BYTES + 1)
    is_yaml = member.path.lower().endswith((".yaml", ".yml"))
    if is_yaml and not re.search(rb"\bnames[\"']?\s*:", data):
        return None
    if len(data) > _MAX_BYTES:
        raise LakeError(f"it is past the limit of {_MAX_BYTES >> 20} MiB", "Check `labels.names`.")
    if is_yaml:
        document = parse_yaml(data)
        if isinstance(document, dict) and "kpt_shape" in document:
            fix = "Export the boxes for detection, without keypoints."
            raise LakeError("it says that each box is followed by keypoints, which would pass for a polygon", fix)
        return _from_yaml(document.get("names") if isinstance(document, dict) else None)
    try:
        lines = re.split(r"\r\n?|\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise LakeError("it is not UTF-8 text", "Save it as UTF-8.") from None
    # A blank line keeps its number, so that the names below it stay in place.
    return _unnumbered({str(number): line for number, line in enumerate(lines) if line.strip()}) or None


def _unnumbered(lines: Names) -> Names:
    """Return the names on some lines. If every line starts with a number, as `0: alef` does, that is the class's."""
    matches = [_NUMBERED.fullmatch(line) for line in lines.values()]
    numbered = {match[1]: match[2] for match in matches if match}
    return numbered if len(lines) > 1 and numbered.keys() == set(map(str, range(len(lines)))) else lines


def _from_yaml(names: object) -> Names | None:
    if not isinstance(names, list | dict):
        return None
    numbered = dict(enumerate(names)) if isinstance(names, list) else names
    for number, name in numbered.items():
        if type(name) not in (str, int, float):
            raise LakeError(f"YAML does not read the name of the class {number} as text", "Put quotes around it.")
    return {str(number): str(name) for number, name in numbered.items()}


def nearest(path: str, files: Mapping[str, Names]) -> str | None:
    """Return the file of names that lies nearest to the file of boxes at `path`. Equally near ones must agree."""

    def nearness(file: str) -> tuple[int, bool]:
        folders = file.split("/")[:-1]
        shared = len(posixpath.commonprefix([folders, path.split("/")[:-1]]))
        return shared, shared == len(folders)

    if not files:
        return None
    best = max(map(nearness, files))
    first, *others = sorted(file for file in files if nearness(file) == best)
    for other in others:
        if _stripped(files[other]) != _stripped(files[first]):
            cause = f"{first} and {other} name its classes differently"
            raise LakeError(cause, f"Say which is right, as in `labels: {{names: {first}}}`.", path)
    return first


def _stripped(names: Names) -> Names:
    return {number: name.strip() for number, name in names.items()}
