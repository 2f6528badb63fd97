"""The operators and functions of numbers in a condition. Most take and return a `Term`, a compiled part of one."""

import math
import operator
from collections.abc import Callable
from decimal import Decimal, localcontext
from typing import Any

from hasy_lake.sql.values import (
    BIGINT,
    DOUBLE,
    EXACT,
    INT,
    MOST_DIGITS,
    NULL,
    STRING,
    Term,
    Type,
    cast,
    common_type,
    fitted,
    literal,
    rounded,
    strict,
)

_LEAST_SCALE = 6
"""The digits after the point that a quotient has at least, and that Spark keeps when a result has too many digits."""


def _remainder(left: Any, right: Any) -> Any:
    """Return the remainder with the sign of the left side, as Java does and Python does not."""
    if isinstance(left, float):
        return math.fmod(left, right) if math.isfinite(left) else math.nan
    return type(left)(Decimal(left) % Decimal(right))


def _positive_remainder(left: Any, right: Any) -> Any:
    """Return SQL's `pmod`, which is not negative if the right side is positive: `pmod(-1, 3)` is 2."""
    rest = _remainder(left, right)
    return _remainder(rest + right, right) if rest < 0 else rest


_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "div": lambda left, right: Decimal(left) // Decimal(right),
    "%": _remainder,
    "pmod": _positive_remainder,
}


def calculate(sign: str, left: Term, right: Term) -> Term:
    """Return the term for `left sign right`, where `sign` is a key of `_OPERATIONS`."""
    kind = common_type([left, right])
    if kind in (STRING, NULL) or (sign == "/" and kind.bits):
        kind = DOUBLE
    if not kind.is_number or (sign == "div" and kind.is_floating):
        raise ValueError(f"`{sign}` does not take {kind}")
    if kind.is_decimal and NULL not in (left.type, right.type):
        left, right = _as_decimal(left), _as_decimal(right)
        kind = _decimal_result(sign, left.type, right.type)
    else:
        left, right = cast(left, kind), cast(right, kind)
    result = BIGINT if sign == "div" else kind

    def apply(first: Any, second: Any) -> Any:
        if second == 0 and sign not in "+-*":
            raise ValueError("it divides by zero (`nullif(..., 0)` around the divisor gives null instead)")
        with localcontext(EXACT):
            return fitted(_OPERATIONS[sign](first, second), result)

    return strict(result, apply, left, right)


def _as_decimal(term: Term) -> Term:
    """Cast a whole or decimal term to the decimal type that Spark gives it in arithmetic."""
    if term.is_literal and term.type.bits:  # A literal counts with the digits that it has, not those of its type.
        return cast(term, Type("decimal", len(str(abs(term.value(()) or 0)))))
    return cast(term, term.type.as_decimal)


def _decimal_result(sign: str, left: Type, right: Type) -> Type:
    """Return the type of an operation on two decimals, by the rules of Apache Spark's `DecimalPrecision`."""
    wholes = (left.precision - left.scale, right.precision - right.scale)  # These are the digits before the point.
    scale = max(left.scale, right.scale)
    if sign in "+-":
        whole = max(wholes) + 1
    elif sign == "*":
        whole, scale = sum(wholes) + 1, left.scale + right.scale
    elif sign == "/":
        whole, scale = wholes[0] + right.scale, max(_LEAST_SCALE, left.scale + right.precision + 1)
    else:
        whole = min(wholes)
    if whole + scale <= MOST_DIGITS:
        return Type("decimal", whole + scale, scale)
    return Type("decimal", MOST_DIGITS, max(MOST_DIGITS - whole, min(scale, _LEAST_SCALE)))


def as_number(term: Term) -> Term:
    """Return a term that is a number. A text is cast to a double, and any other type is refused."""
    if term.type in (STRING, NULL):
        return cast(term, DOUBLE)
    if not term.type.is_number:
        raise ValueError(f"it takes a number, and not {term.type}")
    return term


def unary(operation: Callable[[Any], Any], term: Term) -> Term:
    """Return the term for an operation whose result has the type of its one argument, such as `abs`."""
    term = as_number(term)

    def apply(value: Any) -> Any:
        with localcontext(EXACT):
            return fitted(operation(value), term.type)

    return strict(term.type, apply, term)


def bitwise(operation: Callable[[int, int], int], left: Term, right: Term) -> Term:
    """Return the term for `&`, `|` or `^`."""
    if not (kind := common_type([left, right])).bits:
        raise ValueError(f"it takes whole numbers, and not {kind}")
    return strict(kind, operation, cast(left, kind), cast(right, kind))


def shift(operation: Callable[[int, int], int], left: Term, right: Term) -> Term:
    """Return the term for `<<` or `>>`. As in Java, the number of places is taken modulo the type's width."""
    kind = BIGINT if left.type == BIGINT else INT

    def apply(value: int, places: int) -> int:
        return wrapped(operation(value, places % kind.bits), kind.bits)

    return strict(kind, apply, cast(left, kind), cast(right, INT))


def wrapped(value: int, bits: int) -> int:
    """Return the lowest `bits` bits of a number, read as a signed integer."""
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def to_places(term: Term, places: Term | None = None) -> Term:
    """Return the term for SQL's `round`."""
    term = as_number(term)
    places = places or literal(INT, 0)
    count = places.value(()) if places.is_literal and places.type.bits else None
    if count is None or abs(count) > 300:
        raise ValueError("the number of places must be written out as a whole number")
    kind = term.type
    if kind.is_decimal:
        scale = min(kind.scale, max(count, 0))
        kind = Type("decimal", min(max(kind.precision - kind.scale + 1 + scale, 1 - count), MOST_DIGITS), scale)
    return strict(kind, lambda value: fitted(rounded(value, count), kind) if math.isfinite(value) else value, term)


def to_whole(direction: Callable[[Any], int], term: Term, places: Term | None = None) -> Term:
    """Return the term for SQL's `floor` or `ceil`, whichever `direction` is.

    With `places`, the result keeps that many digits after the point: `floor(1.27, 1)` is 1.2.
    """
    term = as_number(term)
    if places:
        # Spark first makes a decimal of the number, and this is the decimal type that it gives a double.
        kind = Type("decimal", 30, 15) if term.type.is_floating else term.type.as_decimal
        exact = cast(term, kind)
        result = to_places(exact, places).type
        step = Decimal(1).scaleb(-places.value(()))
        return strict(result, lambda x: fitted(EXACT.multiply(direction(EXACT.divide(x, step)), step), result), exact)
    if term.type.is_decimal:
        kind = Type("decimal", term.type.precision - term.type.scale + 1) if term.type.scale else term.type
        return strict(kind, lambda value: Decimal(direction(value)), term)
    # Java makes 0 of NaN, and the nearest long of a number that is too large.
    return strict(BIGINT, lambda x: 0 if math.isnan(x) else direction(max(-(2**63), min(x, 2**63 - 1))), term)


def logarithm(first: float, second: float | None = None) -> float | None:
    """Return the natural logarithm of one argument. With two arguments, the first is the base."""
    if first <= 0 or (second is not None and second <= 0):
        return None
    if second is None:
        return math.log(first)
    return math.log(second) / math.log(first) if first != 1 else math.log(second) * math.inf


def power(base: float, exponent: float) -> float:
    """Raise to a power as Java does, which gives NaN or an infinity where Python raises an error."""
    if abs(base) == 1 and not math.isfinite(exponent):  # Java gives NaN here, and Python 1.
        return math.nan
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        if base < 0 and not exponent.is_integer():
            return math.nan
        return math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf


def exponential(value: float) -> float:
    try:
        return math.exp(value)
    except OverflowError:
        return math.inf
