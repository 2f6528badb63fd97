"""The functions of texts whose meaning in Spark SQL is not Python's. Positions count from 1."""

import re

from hasy_lake.sql import patterns

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def substring(text: str, position: int, length: int | None = None) -> str:
    """Return `length` characters from `position` on. A negative position counts from the end."""
    start = len(text) + position if position < 0 else max(position - 1, 0)
    return text[max(start, 0) : None if length is None else max(start + length, 0)]


def substring_index(text: str, delimiter: str, count: int) -> str:
    """Return the text before the `count`th delimiter. With a negative count, return the text after it, from the end."""
    if not (delimiter and count):
        return ""
    if count < 0:
        return substring_index(text[::-1], delimiter[::-1], -count)[::-1]
    place = -1
    for _ in range(count):  # The delimiters may overlap.
        if (place := text.find(delimiter, place + 1)) < 0:
            return text
    return text[:place]


def locate(part: str, text: str, start: int = 1) -> int:
    """Return the position of `part` in `text` from `start` on, or 0 if it is not there."""
    if start < 1:
        return 0
    return text.find(part, start - 1) + 1 if part else 1


def left_padded(text: str, length: int, padding: str = " ") -> str:
    return _padding(padding, length - len(text)) + text[: max(length, 0)]


def right_padded(text: str, length: int, padding: str = " ") -> str:
    return text[: max(length, 0)] + _padding(padding, length - len(text))


def _padding(characters: str, length: int) -> str:
    return (characters * length)[:length]


def translate(text: str, old: str, new: str) -> str:
    """Replace each character of `old` by the one at its place in `new`, or remove it if `new` is too short."""
    return text.translate({ord(character): new[old.index(character) :][:1] for character in old})


def split(text: str, pattern: str, limit: int = -1) -> list[str]:
    """Split a text at a Java regular expression, into at most `limit` pieces if that is positive."""
    pieces: list[str] = []
    start = 0
    for match in patterns.java(pattern).finditer(text):
        if len(pieces) + 1 == limit or (not pattern and match.start() == len(text)):
            break
        if match.end():  # A match of no characters at the very start cuts nothing off.
            pieces.append(text[start : match.start()])
            start = match.end()
    return [*pieces, text[start:]]


def split_part(text: str, delimiter: str, number: int) -> str:
    """Return one piece of a split text, or "" if there are too few. A negative number counts from the end."""
    if number == 0:
        raise ValueError("the parts count from 1")
    parts = text.split(delimiter) if delimiter else [text]
    return parts[number - 1 if number > 0 else number] if abs(number) <= len(parts) else ""


def extract(text: str, pattern: str, group: int = 1) -> str:
    """Return a group of the first match of a Java regular expression, or "" if nothing matches."""
    if not (match := patterns.java(pattern).search(text)):
        return ""
    if not 0 <= group <= match.re.groups:
        raise ValueError(f"the pattern has no group {group} (group 0 is the whole match)")
    return match[group] or ""


def rebased(text: str, source: int, target: int) -> str | None:
    """Rewrite a number of 64 bits from the base `source` to the base `target`, as SQL's `conv` does.

    The result has a sign only if `target` is negative. Otherwise a negative number becomes its two's complement.
    """
    if not (text := text.strip(" ")) or not (2 <= source <= 36 and 2 <= abs(target) <= 36):
        return None
    match = re.match(f"-?([{_DIGITS[:source]}]*)", text, re.IGNORECASE | re.ASCII)
    assert match
    if (value := int(match[1] or "0", source)) >= 2**64:
        raise ValueError(f"{text} has more than 64 bits")
    is_negative = text.startswith("-")
    if is_negative and target > 0:
        value = 2**64 - 1 if value >= 2**63 else -value % 2**64
    elif target < 0 and value >= 2**63:
        value, is_negative = 2**64 - value, True
    digits = ""
    while value:
        value, digit = divmod(value, abs(target))
        digits = _DIGITS[digit] + digits
    return ("-" if is_negative and target < 0 else "") + (digits or "0")
