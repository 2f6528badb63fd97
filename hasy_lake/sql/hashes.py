"""Apache Spark's `hash` and `xxhash64`, with which a condition can pick a repeatable share of the rows."""

import struct
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from typing import Any

from xxhash import xxh64_intdigest

from hasy_lake.sql.arithmetic import wrapped
from hasy_lake.sql.values import BIGINT, DATE, EXACT, FLOAT, INT, STRING, TIMESTAMP, Row, Term, Type

_SEED = 42
"""The seed with which Spark starts both hashes."""
_MASK = 0xFFFFFFFF


def murmur3(*terms: Term) -> Term:
    return _chained(INT, _murmur3, terms)


def xxhash64(*terms: Term) -> Term:
    return _chained(BIGINT, xxh64_intdigest, terms)


def _chained(kind: Type, digest: Callable[[bytes, int], int], terms: tuple[Term, ...]) -> Term:
    """Return a term that hashes the terms' values in turn. The hash of each value is the seed for the next."""

    def value(row: Row) -> int:
        seed = _SEED
        for term in terms:
            for data in _as_bytes(term.value(row), term.type):
                seed = digest(data, seed)
        return wrapped(seed, kind.bits)

    return Term(kind, value)


def _as_bytes(value: Any, kind: Type) -> Iterator[bytes]:
    """Yield the bytes that Apache Spark hashes for a value. A null has none, and an array has those of its elements."""
    if value is None:
        return
    if kind.element:
        for element in value:
            yield from _as_bytes(element, kind.element)
    elif kind.is_floating:
        plain = float("nan") if value != value else value + 0.0  # All NaNs hash alike, and so do 0.0 and -0.0.
        yield struct.pack("<f" if kind == FLOAT else "<d", plain)
    elif kind.is_decimal:
        # Spark hashes the digits without the point: as a long if 18 fit, and otherwise in as few bytes as hold them.
        digits = int(value.scaleb(kind.scale, EXACT))
        size = max(digits, ~digits).bit_length() // 8 + 1
        yield struct.pack("<q", digits) if kind.precision <= 18 else digits.to_bytes(size, signed=True)
    elif kind == DATE:
        yield struct.pack("<i", (value - date(1970, 1, 1)).days)
    elif kind == TIMESTAMP:
        yield struct.pack("<q", (value - datetime(1970, 1, 1)) // timedelta(microseconds=1))
    elif isinstance(value, int):
        yield struct.pack("<q" if kind == BIGINT else "<i", value)
    else:
        yield value.encode() if kind == STRING else value


def _murmur3(data: bytes, state: int) -> int:
    """Compute Spark's Murmur3. It mixes in each byte after the last whole word as a word, so no library matches it."""
    for word in struct.unpack(f"<{len(data) // 4}i{len(data) % 4}b", data):
        mixed = _rotated(word * 0xCC9E2D51 & _MASK, 15) * 0x1B873593 & _MASK
        state = (_rotated(state ^ mixed, 13) * 5 + 0xE6546B64) & _MASK
    state ^= len(data)
    state = (state ^ state >> 16) * 0x85EBCA6B & _MASK
    state = (state ^ state >> 13) * 0xC2B2AE35 & _MASK
    return state ^ state >> 16


def _rotated(word: int, places: int) -> int:
    return (word << places | word >> 32 - places) & _MASK
