"""The direction in which a page shows a transcription."""

import unicodedata
from collections import Counter


def direction_of(text: str) -> str:
    """Return the direction of most of a text's letters. HTML's `auto` would go by the first, which may be a siglum."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"
