"""Java's regular expressions, which Spark SQL uses, and the patterns of `like`, as Python's regular expressions."""

import re
import sys
import unicodedata
import warnings
from functools import cache, lru_cache
from itertools import groupby

from fontTools.unicodedata import script, script_code

_ANY = r"[\s\S]"
_LINE_END = r"[\n\r\x85\u2028\u2029]"
_AT_END = r"(?=(?:\r\n|(?<!\r)\n|[\r\x85\u2028\u2029])?\Z)"
_CHARACTERS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_SPACES = {"h": r"[ \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000]", "v": r"[\n-\r\x85\u2028\u2029]"}
# In Java 17 a word's boundary goes by the letters of all scripts, although `\w` does not.
_PLACES = {"A": r"\A", "z": r"\Z", "Z": _AT_END, "b": r"(?u:\b)", "B": r"(?!(?u:\b))"}
_POSIX = {
    "Lower": "a-z", "Upper": "A-Z", "ASCII": r"\x00-\x7f", "Alpha": "a-zA-Z", "Digit": "0-9", "Alnum": "a-zA-Z0-9",
    "Punct": r"!-/:-@\[-`{-~", "Graph": "!-~", "Print": " -~", "Blank": r" \t", "Cntrl": r"\x00-\x1f\x7f",
    "XDigit": "0-9a-fA-F", "Space": r" \t-\r",
}  # fmt: skip
_CATEGORIES = {"Alphabetic": ("L", "Nl"), "Letter": ("L",), "Uppercase": ("Lu",), "Lowercase": ("Ll",)}
_CATEGORIES |= {"Digit": ("Nd",), "Punctuation": ("P",)}


@lru_cache(256)
def like(pattern: str, escape: str) -> re.Pattern[str]:
    pieces, characters = [""], iter(pattern)
    for character in characters:
        if character == escape:
            if (escaped := next(characters, None)) not in ("%", "_", escape):
                raise ValueError(f"in `like`, {escape} must stand before %, _ or itself: double it, or use `contains`")
            pieces[-1] += re.escape(escaped or "")
        elif character == "%":
            pieces.append("")
        else:
            pieces[-1] += "." if character == "_" else re.escape(character)
    # The first place at which a middle piece fits is as good as any, so the match never has to go back.
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    return re.compile(pieces[0] if len(pieces) == 1 else f"{pieces[0]}{middle}.*{pieces[-1]}", re.DOTALL)


@lru_cache(256)
def java(pattern: str) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(_Translation(pattern).whole(), re.ASCII)
    except re.error as error:
        raise ValueError(f"'{pattern}' is not a usable regular expression: {error.msg}") from None


def substitute(text: str, pattern: str, replacement: str, position: int = 1) -> str:
    """In the replacement, `$1` is a group and a backslash takes the next character as it is."""
    if position < 1:
        raise ValueError("the position counts from 1")

    def replaced(found: re.Match[str]) -> str:
        def part(mark: re.Match[str]) -> str:
            if mark["plain"]:
                return mark["plain"]
            digits = mark["digits"] or ""
            while len(digits) > 1 and int(digits) > found.re.groups:
                digits = digits[:-1]
            if mark["name"] in found.re.groupindex:
                return found[mark["name"]] or ""
            if digits and int(digits) <= found.re.groups:
                return (found[int(digits)] or "") + mark["digits"][len(digits) :]
            raise ValueError(f"the replacement has {mark[0]}, which is no group of the pattern")

        return re.sub(r"(?s)\\(?P<plain>.)|\$(?P<digits>[0-9]+)|\$\{(?P<name>\w+)\}|[$\\]", part, replacement)

    if position > max(len(text), 1):
        return text
    return text[: position - 1] + java(pattern).sub(replaced, text[position - 1 :])


class _Translation:
    def __init__(self, pattern: str) -> None:
        self._rest = pattern
        self._flags: list[set[str]] = [set()]  # Each open group has its own.

    def whole(self) -> str:
        parts = []
        while self._rest:
            parts.append(self._part())
        return "".join(parts)

    def _take(self, form: str) -> re.Match[str] | None:
        if found := re.match(form, self._rest, re.DOTALL):
            self._rest = self._rest[found.end() :]
        return found

    def _part(self) -> str:
        flags = self._flags[-1]
        if "x" in flags and self._take(r"\s+|#[^\n]*"):
            return ""
        if found := self._take(r"\(\?([imsux]*)(?:-([imsux]*))?([:)])"):
            if found[3] == ":":
                self._flags.append(set())
            self._flags[-1] = (flags | set(found[1])) - set(found[2] or "")
            return "(?:" if found[3] == ":" else ""
        if found := self._take(r"\((?:\?<([a-zA-Z]\w*)>|\?<?[=!]|\?>|(?!\?))"):
            self._flags.append(flags)
            return f"(?P<{found[1]}>" if found[1] else found[0]
        if self._take(r"\("):
            raise re.error("of the flags, only i, m, s, u and x are known; \\p{L} is a letter of any script")
        if len(self._flags) > 1 and self._take(r"\)"):
            self._flags.pop()
            return ")"
        if found := self._take(r"[|*+?)]|\{[0-9]+(,[0-9]*)?\}"):
            return found[0]
        if self._take(r"\{"):
            raise re.error("a { that starts no count needs a backslash")
        if self._take(r"\."):
            return _ANY if "s" in flags else _other_than(_LINE_END)
        if self._take(r"\^"):
            return rf"(?:(?:\A|(?<={_LINE_END}))(?!\Z))" if "m" in flags else r"(?:\A)"
        if self._take(r"\$"):
            return rf"(?={_LINE_END}|\Z)" if "m" in flags else _AT_END
        if found := self._take(r"\\([AzZbB])"):
            return _PLACES[found[1]]
        matched = self._matched()
        return f"(?{'iu' if 'u' in flags else 'i'}:{matched})" if "i" in flags else matched

    def _matched(self) -> str:
        if found := self._take(r"\\Q(.*?)(?:\\E|\Z)"):
            return re.escape(found[1])
        if found := self._take(r"\\([1-9])|\\k<(\w+)>"):
            return rf"(?:\{found[1]})" if found[1] else f"(?P={found[2]})"
        return self._set() or re.escape(self._character())

    def _set(self) -> str | None:
        """What stands for one of several characters."""
        if found := self._take(r"\\[dDsSwW]"):
            return found[0]
        if found := self._take(r"\\([hvHV])"):
            return _SPACES.get(found[1]) or _other_than(_SPACES[found[1].lower()])
        if found := self._take(r"\\([pP])(?:\{([^}]*)\}|([A-Z]))"):
            members = _property(found[2] or found[3] or "")
            return members if found[1] == "p" else _other_than(members)
        if found := self._take(r"\[:([a-z]+):\]"):  # Java takes it for a few letters, which is never what was meant.
            name = next((name for name in _POSIX if name.lower() == found[1]), "Alpha")
            raise re.error(f"write \\\\p{{{name}}} for {found[0]}")
        if found := self._take(r"\[(\^?)"):
            return _other_than(self._bracket()) if found[1] else self._bracket()
        return None

    def _bracket(self) -> str:
        """Python has no sets inside sets and no `&&`, so these become alternatives and look-aheads."""
        sides: list[list[str]] = [[]]
        while not (sides[0] and self._take(r"\]")):
            if self._take("&&"):
                sides.append([])
            elif inner := self._set():
                sides[-1].append(inner)
            else:
                first = re.escape(self._character())
                sides[-1].append(f"[{first}-{re.escape(self._character())}]" if self._take(r"-(?![][])") else first)
        *others, last = (f"(?>{'|'.join(side)})" for side in sides if side)
        return "(?:" + "".join(f"(?={other})" for other in others) + last + ")"

    def _character(self) -> str:
        if found := self._take(r"\\(?:x\{([0-9a-fA-F]{1,6})\}|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4}))"):
            return chr(int(found[1] or found[2] or found[3], 16))
        if found := self._take(r"\\0([0-3]?[0-7]{1,2})"):
            return chr(int(found[1], 8))
        if found := self._take(r"\\([a-zA-Z0-9])"):
            if found[1] not in _CHARACTERS:
                raise re.error(f"{found[0]} is not known")
            return _CHARACTERS[found[1]]
        if found := self._take(r"\\(.)|([^\\])"):
            return found[1] or found[2]
        raise re.error("it ends too early")


def _other_than(members: str) -> str:
    return f"(?:(?!{members}){_ANY})"


@cache
def _property(name: str) -> str:
    r"""The set that `\p{name}` stands for: a class of ASCII, a category of Unicode, or a script."""
    if name in _POSIX:
        return f"[{_POSIX[name]}]"
    bare = re.sub("^(Is|sc=|script=|gc=|general_category=)", "", name)
    categories = _CATEGORIES.get(bare, (bare,) if re.fullmatch("[A-Z][a-z]?", bare) else ())
    code = script_code(bare, default=None) if bare != name else None

    def is_member(point: int) -> bool:
        if categories:
            return unicodedata.category(chr(point)).startswith(categories)
        return bool(script(chr(point)) == code)

    points = range(sys.maxunicode + 1 if categories or code else 0)
    if not (runs := [list(run) for is_in, run in groupby(points, is_member) if is_in]):
        raise re.error(f"\\p{{{name}}} is not known; a category is written \\\\p{{Lu}}, and a script \\\\p{{IsGreek}}")
    return "[" + "".join(rf"\U{run[0]:08x}-\U{run[-1]:08x}" for run in runs) + "]"
