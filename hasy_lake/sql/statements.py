"""Checking that a user's SQL only reads, and rewriting it for the engine.

`hasy-lake sql` may run a query, or an `explain`, `describe` or `show` statement. Anything else raises ValueError.

An engine never gets the user's own text, but one that is rebuilt from the checked tokens, without comments. A query is
also put in brackets. No engine accepts a statement that writes inside brackets, so one that the parser took for a
query would still fail.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from hasy_lake.sql.parsing import as_typed, parse_statement, quoted, tokenize

_ONLY_READ = "a lake is only read by a query"
_QUERY_STARTS = ("select", "with", "values", "table", "from", "(")
_BEFORE_A_QUERY = ("(", ")", "union", "intersect", "except", "minus", "all", "distinct")
_EXPLAIN_MODES = ("extended", "codegen", "cost", "formatted", "analyze", "verbose")
_TABLE_FUNCTIONS = re.compile(r"range|stack|json_tuple|(pos)?explode(_outer)?|inline(_outer)?")
# The first three call any Java method. The last makes a name out of a text, which no parser can follow.
_UNSAFE_FUNCTIONS = ("reflect", "try_reflect", "java_method", "identifier")
# Any other word before a path would have the engine load the data source of that name, which may do anything.
_FILE_FORMATS = ("arrow", "avro", "binaryfile", "csv", "delta", "iceberg", "json", "orc", "parquet", "text", "xml")
_REGEX_FUNCTIONS = (exp.RegexpLike, exp.RegexpExtract, exp.RegexpReplace, exp.RegexpSplit)
_WRITING = (exp.DML, exp.DDL, exp.Into, exp.Command, exp.QueryTransform)


@dataclass(frozen=True)
class TableList:
    """`show tables`, with the pattern that follows `like`."""

    pattern: str = "*"


@dataclass(frozen=True)
class Lookup:
    """A `show` or `describe` statement that asks about tables, columns or functions, and reads no rows.

    The statement is kept in three parts, so that the table's name can be replaced by the name of its view. For
    `describe hasy label`, they are `describe table`, `hasy` and `label`.
    """

    start: str
    """The SQL before the table's name, or the whole statement if it has no name to replace, as `show functions`."""
    table: str | None = None
    """The table as it was typed, if it is named by a single word and so may be one of the lake's."""
    end: str = ""
    """The SQL after the table's name, which is the column to describe, if there is one."""
    session_tables: tuple[str, ...] = ()
    """The table's name if it has a database, as in `db.t`. Such a name needs no view, and is a part of `start`."""

    @property
    def tables(self) -> list[str]:
        return [self.table] if self.table else []

    def for_engine(self, views: Mapping[str, str]) -> str:
        """Return the statement with the table's name replaced by its view. `views` has the view of each of `tables`."""
        return " ".join([self.start, *(views[table] for table in self.tables), self.end]).strip()


@dataclass(frozen=True)
class Query:
    """A query that has been checked. `text` is its SQL without comments, and `tree` is that text parsed."""

    start: str
    """The words before the query, such as `explain` or `describe query`. It is empty if the query is to be run."""
    text: str
    tree: exp.Expr

    @property
    def tables(self) -> list[str]:
        """The tables that the query reads, as they were typed, without those that it defines by `with`."""
        return sorted({table.name for table in self._references if not _is_defined_by_with(table)})

    @property
    def session_tables(self) -> tuple[str, ...]:
        """The tables that are named with a database, as SQL. Only the caller's session can have these."""
        names = ([part.name for part in table.parts] for table in self.tree.find_all(exp.Table) if table.db)
        return tuple(".".join(map(as_name, parts)) for parts in names if not _is_file(parts))

    def for_engine(self, views: Mapping[str, str]) -> str:
        """Return the query in brackets, after a `with` that defines each of `tables` as its view in `views`.

        So `select id from HASY` becomes ``with `hasy` as (select * from VIEW) (select id from `hasy`)``.
        """
        # Sail finds a name only in the case that defined it, so all names are put in lower case.
        names = [table.this for table in self._references]
        names += [cte.args["alias"].this for cte in self.tree.find_all(exp.CTE)]
        places = {(name.meta["start"], name.meta["end"] + 1, name.name) for name in names if "start" in name.meta}
        text = self.text
        for start, end, name in sorted(places, reverse=True):  # Going backwards leaves the earlier places valid.
            if text[start:end] in (name, as_name(name)):  # sqlglot adds names of its own for `|>`.
                text = text[:start] + as_name(name.lower()) + text[end:]
        by_name = {as_name(table.lower()): views[table] for table in self.tables}
        defined = ", ".join(f"{name} as (select * from {view})" for name, view in by_name.items())
        return f"{self.start} with {defined} ({text})".strip() if defined else f"{self.start} ({text})".strip()

    @property
    def sail_lacks(self) -> list[str]:
        """The parts that Sail is known to fail on, each with a spelling that works. Sail's errors do not name them."""
        return sorted({gap for node in self.tree.walk() if (gap := _gap_in_sail(node, self.text))})

    @property
    def _references(self) -> list[exp.Table]:
        """Every place at which a table is named by a single word."""
        tables = self.tree.find_all(exp.Table)
        return [table for table in tables if isinstance(table.this, exp.Identifier) and not table.db]


def read(text: str) -> TableList | Lookup | Query:
    """Parse a user's SQL, or raise ValueError if it is anything but one statement that only reads."""
    tokens = tokenize(text)
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise ValueError(f"{_ONLY_READ}, and by one at a time")

    match [as_typed(token, text).lower() for token in tokens]:
        case ["show", "tables"]:
            return TableList()
        case ["show", "tables", "like", _]:
            return TableList(tokens[-1].text)
        case ["show", "columns", "in" | "from", _]:
            return Lookup("show columns in", tokens[-1].text)
        case ["show", *rest] | ["describe" | "desc", "function", *rest] if "(" not in rest:
            return Lookup(_joined(tokens, text))
        case ["explain", mode, *_] if mode in _EXPLAIN_MODES:
            return _query(f"explain {mode}", tokens[2:], text)
        case ["explain", *_]:
            return _query("explain", tokens[1:], text)
        case ["describe" | "desc", "query", _, *_]:
            return _query("describe query", tokens[2:], text)
        case ["describe" | "desc", first, *_] if first in _QUERY_STARTS and first != "table":
            return _query("describe query", tokens[1:], text)
        case ["describe" | "desc", _, *_]:
            return _description(tokens[1:], text)
    return _query("", tokens, text)


def _description(tokens: list[Token], text: str) -> Lookup:
    """Parse the tokens that follow `describe`: options, a table, and perhaps one of its columns."""
    start = "describe table"
    if len(tokens) > 1 and as_typed(tokens[0], text).lower() == "table":
        tokens = tokens[1:]
    if len(tokens) > 1 and as_typed(tokens[0], text).lower() in ("extended", "formatted"):
        start += " extended"
        tokens = tokens[1:]
    parts, rest = [tokens[0].text], tokens[1:]
    while len(rest) > 1 and rest[0].token_type == TokenType.DOT:
        parts.append(rest[1].text)
        rest = rest[2:]
    if len(rest) > 1:
        raise ValueError(f"`{_joined(tokens, text)}` is not one of the lake's tables")
    column = _joined(rest, text)
    if len(parts) == 1:
        return Lookup(start, parts[0], column)
    name = ".".join(map(as_name, parts))
    return Lookup(f"{start} {name}", end=column, session_tables=() if _is_file(parts) else (name,))


def _is_file(parts: list[str]) -> bool:
    """Whether the parts of a dotted name are a file format and a path, as in parquet.`/data/x.parquet`."""
    return len(parts) == 2 and parts[0].lower() in _FILE_FORMATS


def _query(start: str, tokens: list[Token], text: str) -> Query:
    """Parse the tokens as a query, and refuse one that could write or run code.

    `start` becomes `Query.start`, and `text` is the SQL that the tokens came from.
    """
    if not tokens or as_typed(tokens[0], text).lower() not in _QUERY_STARTS:
        raise ValueError(_ONLY_READ)
    plain = _joined(tokens, text)
    tree = parse_statement(plain)
    if not isinstance(tree, exp.Query | exp.Values) or tree.find(*_WRITING):
        raise ValueError(_ONLY_READ)
    for token, following in pairwise(tokens):
        if token.text.lower() in _UNSAFE_FUNCTIONS and following.token_type == TokenType.L_PAREN:
            raise ValueError(f"{_ONLY_READ}, and `{token.text}` could do more than that")
    for table in tree.find_all(exp.Table):
        is_name = all(isinstance(part, exp.Identifier) for part in table.parts) and bool(table.parts)
        # What is not a name may be a call such as `range(10)`. `quoted` gives its SQL after an opening backtick.
        call = quoted(table.this).removeprefix("`")
        function, _, _ = call.partition("(")
        if not is_name and (table.db or not _TABLE_FUNCTIONS.fullmatch(function)):
            raise ValueError(f"{quoted(table)} is not one of the lake's tables")
    return Query(start, plain, tree)


def _joined(tokens: list[Token], text: str) -> str:
    """Join tokens into a text that has no comments, and that the parser and both engines read alike."""
    parts: list[str] = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before and before.start == token.start:  # sqlglot makes several tokens of a number such as 10L.
            continue
        if before and before.end + 1 < token.start:
            parts.append(" ")
        if token.token_type == TokenType.STRING:  # Sail would read 'O''Neil' as ONeil.
            parts.append("'" + token.text.replace("\\", "\\\\").replace("'", "\\'") + "'")
        elif token.token_type == TokenType.TABLE and (not before or as_typed(before, text).lower() in _BEFORE_A_QUERY):
            parts.append("select * from")  # sqlglot does not know `table NAME` as a query.
        else:
            parts.append(as_typed(token, text))
    return "".join(parts)


def as_name(name: str) -> str:
    """Quote a name for SQL with backticks."""
    return "`" + name.replace("`", "``") + "`"


def _is_defined_by_with(table: exp.Table) -> bool:
    """Whether a table's name refers to a definition in a `with` around it.

    Inside a `with`, a definition sees only the earlier ones, unless they are recursive.
    """
    child: exp.Expr = table
    while parent := child.parent:
        visible = []
        if isinstance(parent, exp.With):
            visible = parent.expressions if parent.recursive else parent.expressions[: child.index or 0]
        elif (definitions := parent.args.get("with_")) and definitions is not child:
            visible = definitions.expressions
        if any(cte.alias.lower() == table.name.lower() for cte in visible):
            return True
        child = parent
    return False


def _gap_in_sail(node: exp.Expr, text: str) -> str | None:
    """If Sail cannot run this node, name the node and what to write in its place."""
    match node:
        case exp.Ln() if text[node.meta.get("start", 0) :].lower().startswith("log"):  # sqlglot reads both as `ln`.
            return "`log` with one argument: write `ln`"
        case exp.Like() | exp.ILike() if isinstance(node.expression, exp.Any | exp.All):
            return f"{quoted(node)}: write one `like` for each pattern"
        case exp.In() if isinstance(node.this, exp.Tuple):
            return f"{quoted(node)}: write one comparison for each column"
        case exp.In() if node.args.get("query") and not node.find_ancestor(exp.Where, exp.Having):
            return f"{quoted(node)} outside `where`: write a join"
        case exp.Literal() if isinstance(node.parent, _REGEX_FUNCTIONS) and re.search(r"\(\?<?[=!]", node.name):
            return f"{quoted(node)}: write it without a look-ahead or look-behind"
    return None
