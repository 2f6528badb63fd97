"""The evaluator of a `where` condition.

A condition must be a function of one row, or a rebuild would give other rows.
"""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
from sqlglot import exp

from hasy_lake.sql import arithmetic, functions, values
from hasy_lake.sql.parsing import parse_condition, quoted
from hasy_lake.sql.values import BOOLEAN, NULL, STRING, Row, Term, Type, literal

_COLUMN_TYPES = {
    "bool": BOOLEAN, "int32": values.INT, "int64": values.BIGINT, "double": values.DOUBLE, "string": STRING,
}  # fmt: skip
_CAST_TYPES = {name: Type(name) for name in ("boolean", "tinyint", "smallint", "int", "bigint", "float", "double")}
_CAST_TYPES |= dict.fromkeys(["text", "varchar", "char"], STRING) | {"date": values.DATE, "binary": values.BINARY}
_CAST_TYPES |= dict.fromkeys(["timestamptz", "timestampntz", "timestampltz"], values.TIMESTAMP)

_OPERATORS: dict[type[exp.Expr], functions.Function] = {
    exp.Paren: lambda term: term,
    exp.Not: functions.negation,
    exp.EQ: partial(functions.compare, operator.eq),
    exp.NEQ: partial(functions.compare, operator.ne),
    exp.LT: partial(functions.compare, operator.lt),
    exp.LTE: partial(functions.compare, operator.le),
    exp.GT: partial(functions.compare, operator.gt),
    exp.GTE: partial(functions.compare, operator.ge),
    exp.Is: functions.is_same,
    exp.NullSafeEQ: functions.is_same,
    exp.NullSafeNEQ: lambda left, right: functions.negation(functions.is_same(left, right)),
    exp.Neg: partial(arithmetic.unary, operator.neg),
    exp.Add: partial(arithmetic.calculate, "+"),
    exp.Sub: partial(arithmetic.calculate, "-"),
    exp.Mul: partial(arithmetic.calculate, "*"),
    exp.Div: partial(arithmetic.calculate, "/"),
    exp.IntDiv: partial(arithmetic.calculate, "div"),
    exp.Mod: partial(arithmetic.calculate, "%"),
    exp.BitwiseNot: lambda term: arithmetic.bitwise(operator.xor, term, literal(Type("tinyint"), -1)),
    exp.BitwiseOr: partial(arithmetic.bitwise, operator.or_),
    exp.BitwiseXor: partial(arithmetic.bitwise, operator.xor),
    exp.BitwiseAnd: partial(arithmetic.bitwise, operator.and_),
    exp.BitwiseLeftShift: partial(arithmetic.shift, operator.lshift),
    exp.BitwiseRightShift: partial(arithmetic.shift, operator.rshift),
    exp.DPipe: functions.FUNCTIONS["concat"],
    exp.RegexpLike: functions.FUNCTIONS["rlike"],
}
# sqlglot takes these from left to right. In Spark, the one with the higher number binds more tightly.
_TIGHTNESS: dict[type[exp.Expr], int] = {
    exp.BitwiseOr: 1, exp.BitwiseXor: 2, exp.BitwiseAnd: 3, exp.BitwiseLeftShift: 4, exp.BitwiseRightShift: 4,
}  # fmt: skip
_OTHER_NODES = (
    exp.And, exp.Or, exp.Column, exp.Identifier, exp.Literal, exp.RawString, exp.HexString, exp.Boolean, exp.Null,
    exp.In, exp.Tuple, exp.Between, exp.Like, exp.ILike, exp.Escape, exp.Any, exp.All, exp.Case, exp.If, exp.Cast,
    exp.DataType, exp.DataTypeParam, exp.Trim, exp.Substring, exp.Concat, exp.Bracket,
)  # fmt: skip
"""The nodes that a condition may have besides `_OPERATORS` and calls of functions."""


class ConditionError(ValueError):
    """An error whose text names the part of the condition that is at fault."""


class UnknownColumn(ConditionError):
    """A condition names a column that the rows do not have."""


def check(text: str) -> exp.Expr:
    """Parse a condition, and raise ValueError for whatever can be refused before the columns are known."""
    tree = parse_condition(text)
    for node in tree.walk():
        if isinstance(node, exp.Anonymous):
            if node.name.lower() not in functions.FUNCTIONS:
                known = ", ".join(sorted(functions.FUNCTIONS))
                raise ValueError(f"a condition may call only these deterministic functions, not `{node.name}`: {known}")
        elif isinstance(node, exp.Interval):
            raise ValueError(f"a condition cannot calculate with {quoted(node)}: write the date out, as '2024-01-31'")
        elif not isinstance(node, (*_OPERATORS, *_OTHER_NODES)) or _depends_on_session(node):
            raise ValueError(f"a condition must be a deterministic expression over one row, and {quoted(node)} is not")
    return tree


def _depends_on_session(node: exp.Expr) -> bool:
    """Whether a node looks like a column, but is a function that Spark answers from its session or its clock."""
    return isinstance(node, exp.Column) and node.name.lower() in ("current_user", "session_user", "localtimestamp")


class Condition:
    """A compiled condition over rows of one schema. A fault in the condition or in a row raises ValueError."""

    def __init__(self, text: str, schema: pa.Schema) -> None:
        self._schema = schema
        self._used_columns: list[str] = []
        try:
            self._term = self._compile(check(text))
        except RecursionError:
            raise ValueError("it has too many parts inside each other") from None

    @property
    def type(self) -> Type:
        return self._term.type

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the condition reads."""
        return list(self._used_columns)

    def evaluate(self, rows: pa.Table) -> list[Any]:
        """Return the condition's value for each row. The rows need an `id`, by which an error names one."""
        results: list[Any] = []
        columns = [rows[name].to_pylist() for name in self._used_columns]
        try:
            for row in zip(*columns, strict=True) if columns else [()] * len(rows):
                results.append(self._term.value(row))
        except ConditionError as error:
            raise ConditionError(f"in the row {rows['id'][len(results)]}, {error}") from None
        return results

    def _compile(self, node: exp.Expr) -> Term:
        """Return the term of a node. Its errors name the node, whether they arise in compiling or for a row."""

        def naming_node(work: Callable[[Any], Any], given: Any) -> Any:
            """Return `work(given)`. An error gets this node's SQL, unless it names a node further in already."""
            try:
                return work(given)
            except ConditionError:
                raise
            except ValueError as error:
                raise ConditionError(f"{quoted(node)} fails: {error}") from None

        term = naming_node(self._term_of, _regrouped(node))
        return term if term.is_literal else replace(term, value=partial(naming_node, term.value))

    def _term_of(self, node: exp.Expr) -> Term:
        """Translate one node into a term, compiling its children on the way."""
        match node:
            case exp.Column():
                return self._column(node)
            case exp.Null():
                return literal(NULL, None)
            case exp.Boolean():
                return literal(BOOLEAN, node.this)
            case exp.HexString():
                return literal(values.BINARY, bytes.fromhex(node.this))
            case exp.Literal() if node.is_number:
                return values.number(node.this)
            case exp.Neg() if isinstance(node.this, exp.Literal) and node.this.is_number:
                return values.number(f"-{node.this.this}")
            case exp.Literal() | exp.RawString():
                return literal(STRING, node.this)
            case exp.And():
                return functions.all_of(list(map(self._compile, _chain(node))))
            case exp.Or():
                return functions.any_of(list(map(self._compile, _chain(node))))
            case exp.Cast():
                return values.cast(self._compile(node.this), _type(node.to), or_null=isinstance(node, exp.TryCast))
            case exp.In() if isinstance(node.this, exp.Tuple):
                return functions.any_of([self._same_tuples(node.this, other) for other in node.expressions])
            case exp.EQ() | exp.NEQ() if isinstance(node.this, exp.Tuple):
                same = self._same_tuples(node.this, node.expression)
                return same if isinstance(node, exp.EQ) else functions.negation(same)
            case exp.In() if node.expressions:
                return functions.is_in(self._compile(node.this), self._compile_children(node, "expressions"))
            case exp.Between():
                term, low, high = self._compile_children(node, "this", "low", "high")
                return functions.all_of([_OPERATORS[exp.GTE](term, low), _OPERATORS[exp.LTE](term, high)])
            case exp.Like() | exp.ILike():
                return self._like(node, [])
            case exp.Escape():
                return self._like(node.this, self._compile_children(node, "expression"))
            case exp.Case():
                return self._case(node)
            case exp.Bracket() if len(node.expressions) == 1:
                return functions.element(*self._compile_children(node, "this", "expressions"), first=0)
            case exp.Trim():
                name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.args.get("position") or "", "trim")
                return functions.call(name, self._compile_children(node, "expression", "this"))
            case exp.Substring():
                return functions.call("substring", self._compile_children(node, "this", "start", "length"))
            case exp.If():
                return functions.call("if", self._compile_children(node, "this", "true", "false"))
            case exp.Concat():  # Two texts that stand side by side are one.
                return functions.call("concat", self._compile_children(node, "expressions"))
            case exp.Anonymous():
                return functions.call(node.name.lower(), self._compile_children(node, "expressions"))
        if type(node) not in _OPERATORS:
            raise ValueError("it cannot stand here")
        return _OPERATORS[type(node)](*self._compile_children(node, "this", "expression"))

    def _compile_children(self, node: exp.Expr, *names: str) -> list[Term]:
        """Compile the children that a node holds under these names, in order. An absent child is passed over."""
        children: list[exp.Expr] = []
        for name in names:
            child = node.args.get(name) or []
            children += child if isinstance(child, list) else [child]
        return [self._compile(child) for child in children]

    def _column(self, node: exp.Column) -> Term:
        """Return the term that reads a column. Its name may be in any case, unless that fits several columns."""
        names = [name for name in self._schema.names if name.lower() == node.name.lower()]
        if node.table or not (node.name in names or len(names) == 1):
            raise UnknownColumn(f"{quoted(node)} is no column")
        name = node.name if node.name in names else names[0]
        if (kind := _COLUMN_TYPES.get(str(self._schema.field(name).type))) is None:
            raise ConditionError(f"{quoted(node)} holds several values, and a condition can use only single ones")
        if name not in self._used_columns:
            self._used_columns.append(name)
        value: Callable[[Row], Any] = operator.itemgetter(self._used_columns.index(name))
        return Term(kind, value)

    def _same_tuples(self, left: exp.Expr, right: exp.Expr) -> Term:
        """Return the term for `(a, b) = (c, d)`."""
        if not isinstance(right, exp.Tuple) or len(left.expressions) != len(right.expressions):
            raise ValueError("the lists in brackets must have one length")
        pairs = map(
            functions.is_same, self._compile_children(left, "expressions"), self._compile_children(right, "expressions")
        )
        return functions.all_of(list(pairs))

    def _like(self, node: exp.Expr, escape: list[Term]) -> Term:
        """Return the term for `like` or `ilike`, with one pattern or with `any` or `all` of several."""
        patterns = [node.expression]
        if isinstance(node.expression, exp.Any | exp.All):
            listed = node.expression.this
            patterns = listed.expressions if isinstance(listed, exp.Tuple) else [listed]
        name = "ilike" if isinstance(node, exp.ILike) else "like"
        text = self._compile(node.this)
        terms = [functions.call(name, [text, self._compile(pattern), *escape]) for pattern in patterns]
        if node.args.get("negate"):
            terms = list(map(functions.negation, terms))
        return functions.any_of(terms) if isinstance(node.expression, exp.Any) else functions.all_of(terms)

    def _case(self, node: exp.Case) -> Term:
        """Return the term for `case when TEST then ...`, or for `case VALUE when OTHER then ...`."""
        tests = [self._compile(branch.this) for branch in node.args["ifs"]]
        if node.this:
            tests = [functions.compare(operator.eq, self._compile(node.this), test) for test in tests]
        results = [self._compile(branch.args["true"]) for branch in node.args["ifs"]]
        return functions.choose(tests, results + (self._compile_children(node, "default") or [literal(NULL, None)]))


def _chain(node: exp.Expr) -> list[exp.Expr]:
    """List the operands of `a or b or c`. A program may write thousands, which are too many for recursion."""
    operands = [node.expression]
    while type(node.this) is type(node):
        node = node.this
        operands.append(node.expression)
    return [node.this, *reversed(operands)]


def _regrouped(node: exp.Expr) -> exp.Expr:
    """Regroup bitwise operators by Spark's precedence, so that `a | b & c` means `a | (b & c)`."""
    if type(node) not in _TIGHTNESS:
        return node
    left = _regrouped(node.this)
    if _TIGHTNESS.get(type(left), _TIGHTNESS[type(node)]) >= _TIGHTNESS[type(node)]:
        return node
    return type(left)(this=left.this, expression=type(node)(this=left.expression, expression=node.expression))


def _type(node: exp.DataType) -> Type:
    """Return the type that a `cast` names."""
    name = node.this.name.lower()
    if name == "array" and node.expressions:
        return Type("array", element=_type(node.expressions[0]))
    if name == "decimal":
        sizes = [int(size.name) for size in node.expressions] or [10]
        kind = Type("decimal", sizes[0], sizes[1] if len(sizes) > 1 else 0)
        if kind.scale <= kind.precision <= values.MOST_DIGITS:
            return kind
    if name not in _CAST_TYPES:
        raise ValueError("a condition can cast to boolean, string, date, timestamp and the types of numbers")
    return _CAST_TYPES[name]
