"""Weka's ARFF, in which OpenML serves tables: a line that declares each attribute, then dense or sparse rows."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hasy_lake.errors import LakeError
from hasy_lake.labels.spelling import without_zero_fraction
from hasy_lake.labels.text import Lines

MAX_ATTRIBUTES = 1 << 20
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}},]|[^\s{{}},%'"][^\s{{}},%]*|\S""")
_WEIGHT = re.compile(r",\s*\{\s*[\d.eE+-]+\s*\}\s*$")
_NOT_PLAIN = re.compile(r"""['"{}%\s?]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Attribute(NamedTuple):
    name: str
    values: frozenset[str] | None
    """The values that a nominal attribute may have. Any other attribute has None."""
    omitted: str
    """The value of a sparse row that does not mention the attribute: 0, or a nominal attribute's first."""


class Arff:
    """An ARFF file that is read once. Its header is read at once, and `rows` has the lines below."""

    def __init__(self, lines: Lines) -> None:
        stripped = ((number, line.strip()) for number, line in lines)
        self.rows: Lines = ((number, line) for number, line in stripped if not line.startswith("%"))
        self.attributes = list(_attributes(self.rows))
        self._omitted = [attribute.omitted for attribute in self.attributes]

    def cells(self, line: str, checked: Iterable[int] = ()) -> list[str]:
        """Return a row's value for each attribute, and "" for one that is missing. A bad row raises ValueError.

        A nominal attribute whose position is among `checked` must have one of the values that it declares.
        """
        if line.endswith("}"):
            line = _WEIGHT.sub("", line)
        if line.startswith("{"):
            cells = self._sparse_cells(_tokens(line))
        else:
            # The numbers before the first quote or space need no tokens, which saves most of the time.
            odd = _NOT_PLAIN.search(line)
            plain_end = line.rfind(",", 0, odd.start()) + 1 if odd else len(line)
            cells = line[:plain_end].split(",")
            if odd:
                cells[-1:] = _listed_values(_tokens(line[plain_end:]))
        if len(cells) != len(self.attributes):
            raise ValueError(f"it has {len(cells)} values, not {len(self.attributes)}")
        for place in checked:
            name, values, _ = self.attributes[place]
            cell = cells[place]
            if values and cell and cell not in values and without_zero_fraction(cell) not in values:
                raise ValueError(f"`{cell[:40]}` is not among the values that `{name}` declares")
        return cells

    def _sparse_cells(self, tokens: list[str]) -> list[str]:
        entries = [token for token in tokens[1:-1] if token != ","]
        if tokens[-1] != "}" or len(entries) % 2 or len(entries) // 2 != min(len(entries), tokens.count(",") + 1):
            raise ValueError("it is not a sparse row such as {0 12, 5 255}")
        cells = self._omitted.copy()
        for index, value in zip(entries[::2], entries[1::2], strict=True):
            if not (index.isdecimal() and int(index) < len(cells)):
                raise ValueError(f"it has no attribute {index[:20]}, counted from 0")
            cells[int(index)] = _value(value)
        return cells


def _attributes(lines: Lines) -> Iterator[Attribute]:
    """Yield the attributes of the header, and consume the line `@data` that ends it."""
    for count, (number, line) in enumerate(lines):
        if re.match(r"@data\b", line, re.IGNORECASE):
            return
        if count > MAX_ATTRIBUTES:
            raise LakeError(f"it is past the limit of {MAX_ATTRIBUTES:,} attributes", "Scale its images down.")
        if re.match(r"@relation\b", line, re.IGNORECASE):
            continue
        try:
            yield _attribute(line)
        except ValueError as error:
            raise LakeError(f"line {number} is not an attribute of ARFF: {error}", "Correct that line.") from None
    raise LakeError("it is not a whole ARFF file: it has no line `@data`", "Download or copy it again.")


def _attribute(line: str) -> Attribute:
    if not (match := _ATTRIBUTE.fullmatch(line)):
        raise ValueError(f"it begins {line[:40]!r}")
    name, kind = _value(match[1]), _tokens(match[2]) or [""]
    if kind[0] == "{" and kind[-1] == "}":
        values = _listed_values(kind[1:-1])
        return Attribute(name, frozenset(values), values[0])
    if kind[0].lower() in ("numeric", "real", "integer"):
        return Attribute(name, None, "0")
    if kind[0].lower() in ("string", "date"):
        return Attribute(name, None, "")
    raise ValueError(f"its type `{match[2][:40]}` is not numeric, string, date or a list in braces")


def _tokens(text: str) -> list[str]:
    """Split text into values, commas and braces, and leave out a comment at its end."""
    tokens = _TOKEN.findall(text)
    if "'" in tokens or '"' in tokens:
        raise ValueError("a quote is not closed")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _listed_values(tokens: list[str]) -> list[str]:
    """Return the values among tokens. Commas separate them, or else only white space does."""
    if "," not in tokens:
        return list(map(_value, tokens)) or [""]
    if len(tokens) % 2 == 0 or set(tokens[1::2]) != {","} or "," in tokens[::2]:
        raise ValueError("a value is empty, or has a space and no quotes")
    return list(map(_value, tokens[::2]))


def _value(token: str) -> str:
    if token[0] in "'\"":
        # Weka escapes only these. A backslash before anything else, as in `\\alpha`, was meant as it stands.
        return re.sub(r"""\\([\\'"%nrt])""", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return "" if token == "?" else token
