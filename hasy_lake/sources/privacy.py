"""Whether a file's path gives away its writer, and a hash of a sample into which no name goes."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from typing import Literal

import numpy as np

from hasy_lake.imaging import strokes
from hasy_lake.labels import naming
from hasy_lake.params import Ink
from hasy_lake.records.encoded import Encoded
from hasy_lake.records.record import Record

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})


def content_hash(sample: Encoded, ink: Ink) -> str:
    """Return a hash of a sample's pixels or of its pen's points.

    The file's own bytes will not do: its metadata may name a person, and a reader who can rebuild the rest of the file
    from the published image could then test a guess at that name.
    """
    if sample.encoding == "strokes":
        drawing = strokes.parse(sample.data)
        shape = drawing.lengths
        values = np.nan_to_num(drawing.points).astype("<f8").tobytes()
    else:
        pixels = sample.gray(ink)
        shape = list(pixels.shape)
        values = pixels.tobytes()
    return hashlib.sha256(f"{shape}".encode() + values).hexdigest()[:20]


def writer_in_path(sample: Record) -> Literal["surely", "perhaps"] | None:
    """Say whether the path of a sample's file holds its writer, in any letter case and with or without accents.

    A whole name gives `surely`. A number, initials or one word of a name may be there by chance, and give `perhaps`.
    """
    if not (writer := _words(sample.writer or "")):
        return None
    path = list(_words(re.sub(r"(\.\w{1,8})?(#\d+)?$", "", sample.origin)))
    # The label and the split are in the path for their own sake, so a writer of the same name is no match.
    for word in _words(sample.label or ""):
        if word in path:
            path.remove(word)
    path = [word for word in path if not naming.split_named(word)]

    joined = "".join(writer)
    long_words = list(filter(_is_long, writer))
    if set(writer) <= set(path):
        return "surely" if long_words else "perhaps"
    if not joined.isalpha():
        return None
    # Many words begin or end with three given letters, as `annotations` does with `ann`.
    is_distinct = len(joined) > 3 if joined.isascii() else _is_long(joined)
    if is_distinct and any(word.startswith(joined) or word.endswith(joined) for word in path):
        return "surely"
    # A name may also be run into other letters, as in `asmith`, or have its umlauts written out, as in `Joerg`.
    spellings = {*writer, *_words((sample.writer or "").lower().translate(_UMLAUTS))}
    is_inside = any(len(name) > 3 and name in word for name in spellings for word in path)
    return "perhaps" if is_inside or set(long_words) & set(path) else None


def _is_long(word: str) -> bool:
    """Return whether a word is long enough to be a name. Two characters suffice in Chinese, but not in English."""
    return word.isalpha() and len(word) >= (3 if word.isascii() else 2)


@lru_cache(4096)
def _words(text: str) -> tuple[str, ...]:
    """Split text into plain lowercase words and numbers. `JoséPérez_007` gives jose, perez and 7."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.category(c).startswith("M"))
    runs = (run for word in naming.words(plain) for run in re.findall(r"\d+|\D+", word))
    return tuple(run.casefold().lstrip("0") or "0" for run in runs)
