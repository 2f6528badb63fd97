"""What a card says of a dataset's texts: their lengths, and the characters that they are made of."""

import unicodedata
from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from hasy_lake.lake.summaries import PublishedSummary

LISTED_CHARACTERS = 500
"""The most characters in a card's table. A script such as Chinese has thousands, and the manifest lists them all."""


class Character(NamedTuple):
    shown: str
    """The character as a page can show it, which is empty for one that has no shape."""
    code: str
    name: str
    times: int


class TextFacts(NamedTuple):
    """The texts of all of a dataset's sources, taken together. Lengths are in code points."""

    shortest: int
    median: int
    longest: int
    total: int
    distinct: int
    characters: list[Character]
    """The commonest characters, in the order of their codes."""


def facts_of(summary: PublishedSummary) -> TextFacts | None:
    """Return the facts about a dataset's texts, or None if it has classes."""
    characters, lengths = Counter[str](), Counter[int]()
    for source in summary.sources.values():
        if source.texts:
            characters.update(source.texts.characters)
            lengths.update(source.texts.lengths)
    if not lengths:
        return None
    ordered = sorted(lengths)
    rows_so_far = accumulate(lengths[length] for length in ordered)
    median = next(length for length, rows in zip(ordered, rows_so_far, strict=True) if 2 * rows >= lengths.total())
    commonest = sorted(characters, key=lambda character: (-characters[character], character))[:LISTED_CHARACTERS]
    listed = [
        Character(shown_character(c), f"U+{ord(c):04X}", unicodedata.name(c, ""), characters[c])
        for c in sorted(commonest)
    ]
    return TextFacts(ordered[0], median, ordered[-1], characters.total(), len(characters), listed)


def named_characters(characters: str) -> str:
    """List characters by their codes and names, as in `U+00E9 LATIN SMALL LETTER E WITH ACUTE`."""
    return ", ".join(f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in characters)


def shown_character(character: str) -> str:
    """Put a mark on a dotted circle, and leave out a space or a control, which could break or turn the table's row."""
    category = unicodedata.category(character)
    if category.startswith("M"):
        return f"\N{DOTTED CIRCLE}{character}"
    return "" if category.startswith(("C", "Z")) else character
