"""The Unicode character and the LaTeX package that belong to a LaTeX command."""

import hashlib
import re
import unicodedata
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from hasy_lake.yamltext import parse_yaml

_FILE = files(__package__) / "symbols.yaml"
_ALPHABETS = {
    "mathbb": ("DOUBLE-STRUCK", "amssymb"),
    "mathcal": ("SCRIPT", None),
    "mathds": ("DOUBLE-STRUCK", "dsfont"),
    "mathfrak": ("FRAKTUR", "amssymb"),
    "mathscr": ("SCRIPT", "mathrsfs"),
}
"""For each command that styles a letter: the style's name in Unicode, and the package that defines the command."""
_DIGITS = "ZERO ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE"


class Facts(NamedTuple):
    """A command's Unicode character and the package that it needs. Either is None if it is unknown or not needed."""

    unicode: str | None = None
    package: str | None = None


def facts_of(command: str) -> Facts:
    r"""Look up a LaTeX command, such as `\alpha` or `\mathbb{R}`."""
    if len(command) == 1:
        return Facts(command)
    if (match := re.fullmatch(r"\\(\w+)\{([A-Za-z0-9])\}", command)) and match[1] in _ALPHABETS:
        style, package = _ALPHABETS[match[1]]
        return Facts(_styled(match[2], style), "bbold" if command == r"\mathbb{1}" else package)
    return _listed().get(command, Facts())


def digest() -> str:
    """Return the checksum of the table of symbols, so that a step which uses the table reruns when it changes."""
    return hashlib.sha256(_FILE.read_bytes()).hexdigest()


def _styled(letter: str, style: str) -> str | None:
    """Return the Unicode character of a letter or digit in a mathematical style, or None if there is none."""
    case = "CAPITAL" if letter.isupper() else "SMALL"
    name = f"DIGIT {_DIGITS.split()[int(letter)]}" if letter.isdigit() else f"{case} {letter}"
    # A few letters, such as the reals' R, were in Unicode before the mathematical alphabets, which have gaps for them.
    for prefix in (f"MATHEMATICAL {style}", style.replace("FRAKTUR", "BLACK-LETTER")):
        try:
            return unicodedata.lookup(f"{prefix} {name}")
        except KeyError:
            continue
    return None


@cache
def _listed() -> dict[str, Facts]:
    """Read symbols.yaml, which lists each package's commands as words of the form `command=character`."""
    listed: dict[str, Facts] = {}
    for package, words in parse_yaml(_FILE.read_bytes()).items():
        for command, _, character in (word.partition("=") for word in words.split()):
            listed.setdefault(f"\\{command}", Facts(character or None, None if package == "latex" else package))
    return listed
