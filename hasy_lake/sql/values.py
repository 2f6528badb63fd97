"""The types of a condition's values, and how one becomes another, as in Apache Spark's ANSI mode.

A value is a plain Python object, and null is None. What cannot be done raises ValueError, with the reason.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import reduce
from typing import Any

import numpy as np

Row = Sequence[Any]
"""The values of the columns that a condition uses, for one row."""

MOST_DIGITS = 38
"""The most digits that a decimal type of Spark has."""
EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
"""A context with so many digits that a decimal is only rounded where its type says so."""
_BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}
_DIGITS = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 20}
"""The digits of the decimal type to which Spark casts each type of whole numbers."""
_BLANKS = "".join(map(chr, range(33)))
"""The space and the control characters, which Spark strips from a text before it casts the text."""
_TRUTHS = dict.fromkeys(["t", "true", "y", "yes", "1"], True) | dict.fromkeys(["f", "false", "n", "no", "0"], False)
_WHOLE = re.compile(r"[+-]?[0-9]+")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)
_DAY = re.compile(r"([0-9]{4})(?:-([0-9]{1,2})(?:-([0-9]{1,2})(?:[ T](.*))?)?)?")


@dataclass(frozen=True)
class Type:
    """A type of Spark SQL. Only a decimal has `precision` and `scale`, and only an array has `element`."""

    name: str
    precision: int = 0
    scale: int = 0
    element: "Type | None" = None

    @property
    def bits(self) -> int:
        """The width of a whole number, and 0 for every other type."""
        return _BITS.get(self.name, 0)

    @property
    def is_floating(self) -> bool:
        return self.name in ("float", "double")

    @property
    def is_decimal(self) -> bool:
        return self.name == "decimal"

    @property
    def is_number(self) -> bool:
        return bool(self.bits) or self.is_floating or self.is_decimal

    @property
    def as_decimal(self) -> "Type":
        """The decimal type that holds every value of this whole or decimal type."""
        return Type("decimal", _DIGITS[self.name]) if self.bits else self

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.is_decimal else self.name


NULL, BOOLEAN, STRING, BINARY = Type("null"), Type("boolean"), Type("string"), Type("binary")
INT, BIGINT, FLOAT, DOUBLE = Type("int"), Type("bigint"), Type("float"), Type("double")
DATE, TIMESTAMP = Type("date"), Type("timestamp")


@dataclass(frozen=True)
class Term:
    """A part of a condition: its type, and the function that gives its value for a row."""

    type: Type
    value: Callable[[Row], Any]
    is_literal: bool = False
    """Whether the value is written out in the condition, so that `value(())` gives it without a row."""


def literal(kind: Type, value: Any) -> Term:
    """Return a term that has the same value for every row."""
    return Term(kind, lambda _: value, is_literal=True)


def number(text: str) -> Term:
    """Return the term for a number as it is written in SQL, where 0.3 is an exact decimal and 3e-1 is a double."""
    if "e" in text.lower():
        return literal(DOUBLE, float(text))
    if "." not in text and -(2**63) <= int(text) < 2**63:
        return literal(INT if -(2**31) <= int(text) < 2**31 else BIGINT, int(text))
    scale = len(text.partition(".")[2])
    if (precision := max(len(Decimal(text).as_tuple().digits), scale)) > MOST_DIGITS:
        raise ValueError(f"a number may have {MOST_DIGITS} digits")
    return literal(Type("decimal", precision, scale), Decimal(text))


def strict(kind: Type, function: Callable[..., Any], *terms: Term) -> Term:
    """Return a term that applies `function` to the terms' values.

    The result is null as soon as one of the values is, and the later terms are then not evaluated.
    """

    def value(row: Row) -> Any:
        values = []
        for term in terms:
            if (argument := term.value(row)) is None:
                return None
            values.append(argument)
        return function(*values)

    return Term(kind, value)


def common_type(terms: Sequence[Term]) -> Type:
    """Return the type in which these terms are compared, or are alternatives to each other."""
    # Apache Spark takes the texts first, so that they meet a number only once.
    return reduce(_wider, sorted((term.type for term in terms), key=lambda kind: kind != STRING), NULL)


def unified(terms: Sequence[Term]) -> list[Term]:
    """Cast the terms to their common type."""
    kind = common_type(terms)
    return [cast(term, kind) for term in terms]


def _wider(first: Type, second: Type) -> Type:
    """Return the type to which Apache Spark casts two values that meet in an expression."""
    if first == second or NULL in (first, second):
        return second if first == NULL else first
    if first.element and second.element:
        return Type("array", element=_wider(first.element, second.element))
    other = second if first == STRING else first
    if STRING in (first, second) and not other.element:
        if other.bits:
            return BIGINT
        return DOUBLE if other.is_number else other
    if {first, second} == {DATE, TIMESTAMP}:
        return TIMESTAMP
    if not (first.is_number and second.is_number):
        raise ValueError(f"{first} and {second} do not go together: `cast` one of them")
    if first.is_floating or second.is_floating:
        return DOUBLE
    if first.bits and second.bits:
        return first if first.bits > second.bits else second
    first, second = first.as_decimal, second.as_decimal
    whole = max(first.precision - first.scale, second.precision - second.scale)
    scale = min(max(first.scale, second.scale), MOST_DIGITS - whole)
    return Type("decimal", whole + scale, scale)


def ordered(value: Any) -> Any:
    """Return a key by which values compare as in SQL.

    There, NaN equals itself and is above every number, and a null in an array is below every value.
    """
    if isinstance(value, list):
        return 0, [ordered(element) for element in value]
    if value is None:
        return -1, 0
    return (1, 0) if value != value else (0, value)


def fitted(value: Any, kind: Type) -> Any:
    """Return a number as the type `kind` holds it, or raise ValueError if it does not fit."""
    if kind.is_floating:
        with np.errstate(over="ignore"):
            return float(np.float32(value) if kind == FLOAT else value)
    if math.isfinite(value):
        if kind.bits and -(2 ** (kind.bits - 1)) <= int(value) < 2 ** (kind.bits - 1):
            return int(value)
        if kind.is_decimal:
            nearest = rounded(value, kind.scale)
            if nearest.copy_abs() < 10 ** (kind.precision - kind.scale):
                return nearest
    raise ValueError(f"{value} does not fit the type {kind}")


def rounded(value: float | Decimal, places: int) -> Decimal:
    """Round to this many places, with halves away from zero. A double counts as it is printed, so 0.285 gives 0.29."""
    return EXACT.plus(EXACT.quantize(Decimal(str(value)), Decimal(1).scaleb(-places)))


def cast(term: Term, kind: Type, *, or_null: bool = False) -> Term:
    """Return a term with its values converted to `kind`. With `or_null`, a value that fails becomes null."""
    if term.type == kind:
        return term
    if term.type == NULL:
        return literal(kind, None)
    convert = _converter(term.type, kind)

    def converted(value: Any) -> Any:
        try:
            return convert(value)
        except (ValueError, ArithmeticError):
            if or_null:
                return None
            shown = f"'{value}'" if isinstance(value, str) else value
            raise ValueError(f"{shown} is no {kind} (`try_cast(... as {kind})` gives null for it)") from None

    return strict(kind, converted, term)


def _converter(source: Type, target: Type) -> Callable[[Any], Any]:
    """Return the function that converts a value, not null, from one type to another."""
    if source.element and (target.element or target == STRING):
        convert_element = cast(Term(source.element, lambda row: row[0]), target.element or STRING).value
        if target.element:
            return lambda values: [convert_element([value]) for value in values]
        return lambda values: (
            "[" + ", ".join("null" if value is None else convert_element([value]) for value in values) + "]"
        )
    if target == STRING:
        return lambda value: _as_text(value, source)
    if source == STRING and target == BINARY:
        return str.encode
    if source == STRING and not target.element:
        return lambda text: _from_text(text.strip(_BLANKS), target)
    if target == BOOLEAN and source.is_number:
        return bool
    if target.is_number and (source.is_number or source == BOOLEAN):
        return lambda value: _from_number(int(value) if source == BOOLEAN else value, target)
    if (source, target) == (TIMESTAMP, DATE):
        return datetime.date
    if (source, target) == (DATE, TIMESTAMP):
        return lambda day: datetime(day.year, day.month, day.day)
    raise ValueError(f"{source} cannot be cast to {target}")


def _from_number(value: Any, kind: Type) -> Any:
    """Convert a number to another type of number. As a decimal, NaN and the infinities become null."""
    return None if kind.is_decimal and not math.isfinite(value) else fitted(value, kind)


def _from_text(text: str, kind: Type) -> Any:
    """Read a text as a value of the type `kind`, or raise ValueError."""
    if kind == BOOLEAN and text.lower() in _TRUTHS:
        return _TRUTHS[text.lower()]
    if kind.bits and _WHOLE.fullmatch(text):
        return fitted(int(text), kind)
    if kind.is_decimal and _NUMBER.fullmatch(text):
        return fitted(Decimal(text), kind)
    if kind.is_floating and _NOT_FINITE.fullmatch(text):
        return float(text)
    if kind.is_floating and _NUMBER.fullmatch(digits := re.sub(r"[dDfF]\Z", "", text)):  # Java reads `1d` and `1f`.
        return fitted(float(digits), kind)
    if kind in (DATE, TIMESTAMP) and (match := _DAY.fullmatch(text)):
        day = date(int(match[1]), int(match[2] or 1), int(match[3] or 1))
        if kind == DATE:
            return day
        # The machine's time zone must not decide which rows are published, so every time is in UTC.
        moment = datetime.fromisoformat(f"{day}T{match[4] or '00:00'}")
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    raise ValueError(text)


def _as_text(value: Any, kind: Type) -> str:
    """Write a value as Apache Spark does when it casts that value to a string."""
    if kind == BOOLEAN:
        return str(value).lower()
    if kind == BINARY:
        return str(value, "utf-8", "replace")
    if kind.is_decimal:
        return f"{value:f}"
    if kind == TIMESTAMP and value.microsecond:
        return str(value).rstrip("0")
    if not kind.is_floating:
        return str(value)
    if not math.isfinite(value):
        return str(value).replace("nan", "NaN").replace("inf", "Infinity")
    narrowed = np.float32(value) if kind == FLOAT else np.float64(value)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return np.format_float_positional(narrowed, trim="0")
    return np.format_float_scientific(narrowed, trim="0", exp_digits=1).replace("+", "").upper()
