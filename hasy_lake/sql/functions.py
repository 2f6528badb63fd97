"""Every function that a condition may call. Each takes and returns a `Term`, a compiled part of a condition."""

import hashlib
import inspect
import math
import operator
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hasy_lake.sql import arithmetic, hashes, patterns, texts
from hasy_lake.sql.values import (
    BIGINT,
    BINARY,
    BOOLEAN,
    DOUBLE,
    FLOAT,
    INT,
    NULL,
    STRING,
    Row,
    Term,
    Type,
    cast,
    common_type,
    literal,
    ordered,
    strict,
    unified,
)

Function = Callable[..., Term]


def call(name: str, arguments: Sequence[Term]) -> Term:
    """Return the term for a call of one of `FUNCTIONS`."""
    _require_arguments(FUNCTIONS[name], arguments)
    return FUNCTIONS[name](*arguments)


def _require_arguments(function: Callable[..., Any], arguments: Sequence[Term]) -> None:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        raise ValueError("it has the wrong number of arguments") from None


def _typed(result: Type, parameters: Sequence[Type], function: Callable[..., Any]) -> Function:
    """Make an SQL function out of a function of plain values.

    The arguments are cast to the types in `parameters`, and a null argument makes the result null.
    """

    def build(*arguments: Term) -> Term:
        _require_arguments(function, arguments)
        return strict(result, function, *map(cast, arguments, parameters))

    return build


def as_truth(term: Term) -> Term:
    """Return a term that is a boolean. A text is cast, and any other type is refused."""
    if term.type not in (BOOLEAN, NULL, STRING):
        raise ValueError(f"it takes true or false, and not {term.type}")
    return cast(term, BOOLEAN)


def compare(relation: Callable[[Any, Any], bool], left: Term, right: Term) -> Term:
    """Return the term for a comparison such as `<`, which is null if either side is."""
    return strict(BOOLEAN, lambda first, second: relation(ordered(first), ordered(second)), *unified([left, right]))


def is_same(left: Term, right: Term) -> Term:
    """Return the term for `<=>`, under which null equals null."""
    left, right = unified([left, right])
    return Term(BOOLEAN, lambda row: ordered(left.value(row)) == ordered(right.value(row)))


def negation(term: Term) -> Term:
    return strict(BOOLEAN, operator.not_, as_truth(term))


def any_of(terms: Sequence[Term]) -> Term:
    """Return the term for `or`."""
    return _connect(True, terms)


def all_of(terms: Sequence[Term]) -> Term:
    """Return the term for `and`."""
    return _connect(False, terms)


def _connect(deciding: bool, terms: Sequence[Term]) -> Term:
    """Return the term for `or` if `deciding` is True, and for `and` if it is False.

    The first term whose value is `deciding` settles the result, and no later one is evaluated. If none does, the result
    is null if any term was null, and otherwise the opposite of `deciding`.
    """
    terms = list(map(as_truth, terms))

    def value(row: Row) -> bool | None:
        result: bool | None = not deciding
        for term in terms:
            if (truth := term.value(row)) is None:
                result = None
            elif truth == deciding:
                return deciding
        return result

    return Term(BOOLEAN, value)


def is_in(term: Term, options: Sequence[Term]) -> Term:
    """Return the term for `in (...)`. With no match, it is null if one of the options is null, and otherwise false."""
    term, *alike = unified([term, *options])
    if term.type.element or not all(option.is_literal for option in options):
        return any_of([compare(operator.eq, term, option) for option in alike])
    known = {ordered(option.value(())) for option in alike}  # A list may hold thousands of ids.
    otherwise = None if ordered(None) in known else False
    return strict(BOOLEAN, lambda value: True if ordered(value) in known else otherwise, term)


def choose(tests: Sequence[Term], results: Sequence[Term]) -> Term:
    """Return the term for `case`. There is one more result than tests, and the last is for when no test is true."""
    tests = list(map(as_truth, tests))
    *results, otherwise = unified(results)

    def value(row: Row) -> Any:
        chosen = (result for test, result in zip(tests, results, strict=True) if test.value(row))
        return next(chosen, otherwise).value(row)

    return Term(otherwise.type, value)


def like(text: Term, pattern: Term, escape: Term | None = None, *, any_case: bool = False) -> Term:
    """Return the term for `like`, or for `ilike` with `any_case`."""

    def matches(value: str, wanted: str, escape_character: str) -> bool:
        if len(escape_character) != 1:
            raise ValueError("the escape must be one character")
        if any_case:
            value, wanted = value.lower(), wanted.lower()
        return bool(patterns.like(wanted, escape_character).fullmatch(value))

    return _typed(BOOLEAN, [STRING] * 3, matches)(text, pattern, escape or literal(STRING, "\\"))


def element(array: Term, place: Term, *, first: int) -> Term:
    """Return the term for an element of an array whose places are counted from `first`.

    `array[0]` is the first element, and so is `element_at(array, 1)`. Only the latter counts from the end with -1.
    """

    def pick(values: list[Any], number: int) -> Any:
        if not (0 <= number - first < len(values) or (first and -len(values) <= number < 0)):
            raise ValueError(f"an array of {len(values)} has no element {number} (test its `size` first)")
        return values[number if number < 0 else number - first]

    return strict(_element_type(array), pick, array, cast(place, INT))


def _element_type(array: Term) -> Type:
    if not (array.type.element or array.type == NULL):
        raise ValueError(f"it takes an array, and not {array.type}")
    return array.type.element or NULL


def _array(*terms: Term) -> Term:
    alike = unified(terms)
    return Term(Type("array", element=common_type(terms)), lambda row: [term.value(row) for term in alike])


def _array_contains(array: Term, term: Term) -> Term:
    kind = common_type([literal(_element_type(array), None), term])

    def contains(values: list[Any], value: Any) -> bool | None:
        if ordered(value) in map(ordered, values):
            return True
        return None if None in values else False

    return strict(BOOLEAN, contains, cast(array, Type("array", element=kind)), cast(term, kind))


def _size(array: Term) -> Term:
    _element_type(array)  # This refuses anything but an array.
    return strict(INT, len, array)


def _coalesce(first: Term, *others: Term) -> Term:
    terms = unified([first, *others])

    def value(row: Row) -> Any:
        values = (term.value(row) for term in terms)
        return next((candidate for candidate in values if candidate is not None), None)

    return Term(terms[0].type, value)


def _extreme(pick: Callable[..., Any], first: Term, second: Term, *others: Term) -> Term:
    """Return the term for `greatest` or `least`, which pass over nulls."""
    terms = unified([first, second, *others])

    def value(row: Row) -> Any:
        values = (term.value(row) for term in terms)
        return pick((candidate for candidate in values if candidate is not None), key=ordered, default=None)

    return Term(terms[0].type, value)


def _sequence(term: Term) -> Term:
    """Return an array or a binary term as it is, and cast any other to a string."""
    return term if term.type.element or term.type == BINARY else cast(term, STRING)


def _concat(*terms: Term) -> Term:
    if any(term.type.element for term in terms):
        return strict(common_type(terms), lambda *arrays: [v for array in arrays for v in array], *unified(terms))
    return strict(STRING, lambda *parts: "".join(parts), *(cast(term, STRING) for term in terms))


def _concat_ws(separator: Term, *terms: Term) -> Term:
    """Return the term for `concat_ws`, which joins texts and arrays of texts by a separator, passing over nulls."""
    separator = cast(separator, STRING)
    arrays = [cast(term if term.type.element else _array(term), Type("array", element=STRING)) for term in terms]

    def value(row: Row) -> str | None:
        if (between := separator.value(row)) is None:
            return None
        return between.join(part for array in arrays for part in array.value(row) or [] if part is not None)

    return Term(STRING, value)


def _is_nan(term: Term) -> Term:
    term = cast(arithmetic.as_number(term), DOUBLE)
    return Term(BOOLEAN, lambda row: math.isnan(term.value(row) or 0))


def _trim(strip: Callable[[str, str], str], first: Term, second: Term | None = None) -> Term:
    """Return the term for `trim`, `ltrim` or `rtrim`. With two arguments, the characters to take off come first."""
    text, characters = (second, first) if second else (first, literal(STRING, " "))
    return strict(STRING, strip, cast(text, STRING), cast(characters, STRING))


def _digest(result: Type, function: Callable[..., Any], term: Term, *sizes: Term) -> Term:
    """Return the term for a checksum of a value's bytes. A value that is not binary is cast to a string first.

    `sizes` is the number of bits that `sha2` takes as its second argument, and is empty for the others.
    """
    return _typed(result, [BINARY, INT], function)(term if term.type == BINARY else cast(term, STRING), *sizes)


def _sha2(data: bytes, bits: int) -> str | None:
    return hashlib.new(f"sha{bits or 256}", data).hexdigest() if bits in (0, 224, 256, 384, 512) else None


FUNCTIONS: dict[str, Function] = {
    # Nulls and choices
    "coalesce": _coalesce,
    "if": lambda test, then, otherwise: choose([test], [then, otherwise]),
    "ifnull": lambda first, second: _coalesce(first, second),
    "isnotnull": lambda term: Term(BOOLEAN, lambda row: term.value(row) is not None),
    "isnull": lambda term: Term(BOOLEAN, lambda row: term.value(row) is None),
    "nullif": lambda first, second: choose([compare(operator.eq, first, second)], [literal(NULL, None), first]),
    "greatest": partial(_extreme, max),
    "least": partial(_extreme, min),
    # Casts
    "bigint": lambda term: cast(term, BIGINT),
    "boolean": lambda term: cast(term, BOOLEAN),
    "decimal": lambda term: cast(term, Type("decimal", 10)),
    "double": lambda term: cast(term, DOUBLE),
    "float": lambda term: cast(term, FLOAT),
    "int": lambda term: cast(term, INT),
    "string": lambda term: cast(term, STRING),
    # Numbers
    "abs": partial(arithmetic.unary, abs),
    "ceil": partial(arithmetic.to_whole, math.ceil),
    "exp": _typed(DOUBLE, [DOUBLE], arithmetic.exponential),
    "floor": partial(arithmetic.to_whole, math.floor),
    "isnan": _is_nan,
    "ln": _typed(DOUBLE, [DOUBLE], lambda value: arithmetic.logarithm(value)),
    "log": _typed(DOUBLE, [DOUBLE, DOUBLE], arithmetic.logarithm),
    "mod": partial(arithmetic.calculate, "%"),
    "pmod": partial(arithmetic.calculate, "pmod"),
    "pow": _typed(DOUBLE, [DOUBLE, DOUBLE], arithmetic.power),
    "round": arithmetic.to_places,
    "sign": _typed(DOUBLE, [DOUBLE], lambda value: math.copysign(1, value) if abs(value) > 0 else value),
    "sqrt": _typed(DOUBLE, [DOUBLE], lambda value: math.nan if value < 0 else math.sqrt(value)),
    # Texts
    "ascii": _typed(INT, [STRING], lambda text: ord(text[0]) if text else 0),
    "concat": _concat,
    "concat_ws": _concat_ws,
    "contains": _typed(BOOLEAN, [STRING, STRING], lambda text, part: part in text),
    "conv": _typed(STRING, [STRING, INT, INT], texts.rebased),
    "endswith": _typed(BOOLEAN, [STRING, STRING], lambda text, part: text.endswith(part)),
    "instr": _typed(INT, [STRING, STRING], lambda text, part: texts.locate(part, text)),
    "left": _typed(STRING, [STRING, INT], lambda text, length: text[: max(length, 0)]),
    "length": lambda term: strict(INT, len, term if term.type == BINARY else cast(term, STRING)),
    "locate": _typed(INT, [STRING, STRING, INT], texts.locate),
    "lower": _typed(STRING, [STRING], str.lower),
    "lpad": _typed(STRING, [STRING, INT, STRING], texts.left_padded),
    "ltrim": partial(_trim, str.lstrip),
    "replace": _typed(STRING, [STRING] * 3, lambda text, old, new="": text.replace(old, new) if old else text),
    "reverse": lambda term: strict(_sequence(term).type, lambda value: value[::-1], _sequence(term)),
    "right": _typed(STRING, [STRING, INT], lambda text, length: text[-length:] if length > 0 else ""),
    "rpad": _typed(STRING, [STRING, INT, STRING], texts.right_padded),
    "rtrim": partial(_trim, str.rstrip),
    "split_part": _typed(STRING, [STRING, STRING, INT], texts.split_part),
    "startswith": _typed(BOOLEAN, [STRING, STRING], lambda text, part: text.startswith(part)),
    "substring": _typed(STRING, [STRING, INT, INT], texts.substring),
    "substring_index": _typed(STRING, [STRING, STRING, INT], texts.substring_index),
    "translate": _typed(STRING, [STRING] * 3, texts.translate),
    "trim": partial(_trim, str.strip),
    "upper": _typed(STRING, [STRING], str.upper),
    # Patterns
    "ilike": partial(like, any_case=True),
    "like": like,
    "regexp_extract": _typed(STRING, [STRING, STRING, INT], texts.extract),
    "regexp_replace": _typed(STRING, [STRING, STRING, STRING, INT], patterns.substitute),
    "rlike": _typed(BOOLEAN, [STRING, STRING], lambda text, pattern: bool(patterns.java(pattern).search(text))),
    "split": _typed(Type("array", element=STRING), [STRING, STRING, INT], texts.split),
    # Hashes
    "crc32": partial(_digest, BIGINT, lambda data: zlib.crc32(data)),
    "hash": hashes.murmur3,
    "md5": partial(_digest, STRING, lambda data: hashlib.md5(data, usedforsecurity=False).hexdigest()),
    "sha1": partial(_digest, STRING, lambda data: hashlib.sha1(data, usedforsecurity=False).hexdigest()),
    "sha2": partial(_digest, STRING, _sha2),
    "xxhash64": hashes.xxhash64,
    # Arrays
    "array": _array,
    "array_contains": _array_contains,
    "element_at": partial(element, first=1),
    "size": _size,
}
_SYNONYMS = {
    "char_length": "length", "lcase": "lower", "nvl": "ifnull", "power": "pow", "regexp": "rlike",
    "regexp_like": "rlike", "substr": "substring", "ucase": "upper",
}  # fmt: skip
FUNCTIONS |= {synonym: FUNCTIONS[name] for synonym, name in _SYNONYMS.items()}
