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
# `_CHARACTERS`, `_SPACES` and `_PLACES` give the meaning of the letter after a backslash in Java.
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
    """Compile a pattern of SQL's `like`, in which `%` is any text and `_` is any character."""
    pieces = [""]  # These are the regular expressions for what lies between one `%` and the next.
    characters = iter(pattern)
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
    """Compile one of Java's regular expressions, or raise ValueError with the reason why it cannot be used."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(_Translation(pattern).translate(), re.ASCII)
    except re.error as error:
        raise ValueError(f"'{pattern}' is not a usable regular expression: {error.msg}") from None


def substitute(text: str, pattern: str, replacement: str, position: int = 1) -> str:
    """Replace every match from `position` on, as SQL's `regexp_replace` does.

    In the replacement, `$1` is a group, and a backslash takes the next character as it is.
    """
    if position < 1:
        raise ValueError("the position counts from 1")

    def replacement_for(match: re.Match[str]) -> str:
        def expand(reference: re.Match[str]) -> str:
            if reference["plain"]:
                return reference["plain"]
            digits = reference["digits"] or ""
            # Java reads as many digits as name a group. With one group, `$12` is that group and then a 2.
            while len(digits) > 1 and int(digits) > match.re.groups:
                digits = digits[:-1]
            if reference["name"] in match.re.groupindex:
                return match[reference["name"]] or ""
            if digits and int(digits) <= match.re.groups:
                return (match[int(digits)] or "") + reference["digits"][len(digits) :]
            raise ValueError(f"the replacement has {reference[0]}, which is no group of the pattern")

        return re.sub(r"(?s)\\(?P<plain>.)|\$(?P<digits>[0-9]+)|\$\{(?P<name>\w+)\}|[$\\]", expand, replacement)

    if position > max(len(text), 1):
        return text
    return text[: position - 1] + java(pattern).sub(replacement_for, text[position - 1 :])


class _Translation:
    """One pass over a Java regular expression, from left to right, which writes the same in Python's syntax."""

    def __init__(self, pattern: str) -> None:
        self._rest = pattern
        self._flags: list[set[str]] = [set()]  # Each open group has its own.

    def translate(self) -> str:
        parts = []
        while self._rest:
            parts.append(self._next_part())
        return "".join(parts)

    def _take(self, syntax: str) -> re.Match[str] | None:
        """Consume the start of the remaining pattern if it matches `syntax`, and return that match."""
        if match := re.match(syntax, self._rest, re.DOTALL):
            self._rest = self._rest[match.end() :]
        return match

    def _next_part(self) -> str:
        """Translate the next flag, bracket, quantifier, anchor or atom."""
        flags = self._flags[-1]
        if "x" in flags and self._take(r"\s+|#[^\n]*"):
            return ""
        # Flags are set for a new group, as in `(?i:...)`, or for the rest of the current one, as in `(?i-s)`.
        if match := self._take(r"\(\?([imsux]*)(?:-([imsux]*))?([:)])"):
            if match[3] == ":":
                self._flags.append(set())
            self._flags[-1] = (flags | set(match[1])) - set(match[2] or "")
            return "(?:" if match[3] == ":" else ""
        # Any other group is named, a look-around, atomic or plain. Only a name is written differently in Python.
        if match := self._take(r"\((?:\?<([a-zA-Z]\w*)>|\?<?[=!]|\?>|(?!\?))"):
            self._flags.append(flags)
            return f"(?P<{match[1]}>" if match[1] else match[0]
        if self._take(r"\("):
            raise re.error("of the flags, only i, m, s, u and x are known; \\p{L} is a letter of any script")
        if len(self._flags) > 1 and self._take(r"\)"):
            self._flags.pop()
            return ")"
        if match := self._take(r"[|*+?)]|\{[0-9]+(,[0-9]*)?\}"):
            return match[0]
        if self._take(r"\{"):
            raise re.error("a { that starts no count needs a backslash")
        if self._take(r"\."):
            return _ANY if "s" in flags else _other_than(_LINE_END)
        if self._take(r"\^"):
            return rf"(?:(?:\A|(?<={_LINE_END}))(?!\Z))" if "m" in flags else r"(?:\A)"
        if self._take(r"\$"):
            return rf"(?={_LINE_END}|\Z)" if "m" in flags else _AT_END
        if match := self._take(r"\\([AzZbB])"):
            return _PLACES[match[1]]
        atom = self._next_atom()
        return f"(?{'iu' if 'u' in flags else 'i'}:{atom})" if "i" in flags else atom

    def _next_atom(self) -> str:
        """Translate the next thing that matches characters: quoted text, a back reference, a set or one character."""
        if match := self._take(r"\\Q(.*?)(?:\\E|\Z)"):
            return re.escape(match[1])
        if match := self._take(r"\\([1-9])|\\k<(\w+)>"):
            return rf"(?:\{match[1]})" if match[1] else f"(?P={match[2]})"
        return self._next_set() or re.escape(self._next_character())

    def _next_set(self) -> str | None:
        r"""Translate the set of characters that comes next, such as `\d` or `[a-z]`, or return None if none does."""
        if match := self._take(r"\\[dDsSwW]"):
            return match[0]
        if match := self._take(r"\\([hvHV])"):
            return _SPACES.get(match[1]) or _other_than(_SPACES[match[1].lower()])
        if match := self._take(r"\\([pP])(?:\{([^}]*)\}|([A-Z]))"):
            members = _property(match[2] or match[3] or "")
            return members if match[1] == "p" else _other_than(members)
        if match := self._take(r"\[:([a-z]+):\]"):  # Java takes it for a few letters, which is never what was meant.
            name = next((name for name in _POSIX if name.lower() == match[1]), "Alpha")
            raise re.error(f"write \\\\p{{{name}}} for {match[0]}")
        if match := self._take(r"\[(\^?)"):
            return _other_than(self._bracket()) if match[1] else self._bracket()
        return None

    def _bracket(self) -> str:
        """Translate a set up to its `]`.

        Python has no nested sets and no `&&`, so they become choices and look-aheads.
        """
        # Each side of an `&&` is a list of alternatives. A `]` that comes first is a member, and not the end.
        sides: list[list[str]] = [[]]
        while not (sides[0] and self._take(r"\]")):
            if self._take("&&"):
                sides.append([])
            elif inner := self._next_set():
                sides[-1].append(inner)
            else:
                first = re.escape(self._next_character())
                if self._take(r"-(?![][])"):
                    last = re.escape(self._next_character())
                    sides[-1].append(f"[{first}-{last}]")
                else:
                    sides[-1].append(first)
        *others, last = (f"(?>{'|'.join(side)})" for side in sides if side)
        return "(?:" + "".join(f"(?={other})" for other in others) + last + ")"

    def _next_character(self) -> str:
        """Consume one character, which may be written as an escape, and return it."""
        if match := self._take(r"\\(?:x\{([0-9a-fA-F]{1,6})\}|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4}))"):
            return chr(int(match[1] or match[2] or match[3], 16))
        if match := self._take(r"\\0([0-3]?[0-7]{1,2})"):
            return chr(int(match[1], 8))
        if match := self._take(r"\\([a-zA-Z0-9])"):
            if match[1] not in _CHARACTERS:
                raise re.error(f"{match[0]} is not known")
            return _CHARACTERS[match[1]]
        if match := self._take(r"\\(.)|([^\\])"):
            return match[1] or match[2]
        raise re.error("it ends too early")


def _other_than(members: str) -> str:
    """Return a pattern for any one character that the pattern `members` does not match."""
    return f"(?:(?!{members}){_ANY})"


@cache
def _property(name: str) -> str:
    r"""Return the set that `\p{name}` stands for: a class of ASCII, a category of Unicode, or a script."""
    if name in _POSIX:
        return f"[{_POSIX[name]}]"
    bare = re.sub("^(Is|sc=|script=|gc=|general_category=)", "", name)
    categories = _CATEGORIES.get(bare, (bare,) if re.fullmatch("[A-Z][a-z]?", bare) else ())
    code = script_code(bare, default=None) if bare != name else None  # A script needs a prefix, as in `IsGreek`.

    def is_member(point: int) -> bool:
        if categories:
            return unicodedata.category(chr(point)).startswith(categories)
        return bool(script(chr(point)) == code)

    runs = []
    if categories or code:
        runs = [list(run) for is_in, run in groupby(range(sys.maxunicode + 1), is_member) if is_in]
    if not runs:
        raise re.error(f"\\p{{{name}}} is not known; a category is written \\\\p{{Lu}}, and a script \\\\p{{IsGreek}}")
    return "[" + "".join(rf"\U{run[0]:08x}-\U{run[-1]:08x}" for run in runs) + "]"
