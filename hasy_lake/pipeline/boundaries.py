"""Dividing a list into runs at boundaries that its content decides, so that a new item changes few of the runs."""

import hashlib
from collections.abc import Iterator, Mapping


def runs_of(weights: Mapping[str, float], limit: int) -> dict[str, list[str]]:
    """Divide names into runs, keeping their order. Each run is returned under a hash of its first name.

    A list that weighs more than `limit` is cut before the name with the lowest hash, and so is each of the two pieces,
    until a piece is light enough or has one name. A new item can then change only its own run and those next to it.
    Filling each run up to the limit would move every boundary that follows the item.
    """
    hashes = {name: hashlib.sha256(name.encode()).hexdigest() for name in weights}

    def cut(names: list[str]) -> Iterator[list[str]]:
        if len(names) == 1 or sum(map(weights.__getitem__, names)) <= limit:
            yield names
        else:
            place = names.index(min(names[1:], key=hashes.__getitem__))
            yield from cut(names[:place])
            yield from cut(names[place:])

    return {hashes[run[0]][-16:]: run for run in cut(list(weights))}
