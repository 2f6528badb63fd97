"""Spark SQL as tokens and as a syntax tree. A text that cannot be used raises ValueError, with the reason."""

import re
from collections.abc import Callable, Sequence

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ParseError, TokenError
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokenizer_core import Token, TokenType

_LOST_BACKSLASH = re.compile(r"(?<!\\)(?:\\\\)*(\\[A-Za-z]+)")
"""A word after a backslash that is not itself escaped by another."""

# sqlglot reserves these words. No query or condition needs them, and Spark lets a column have such a name.
_FREE_WORDS = (
    "ALTER", "CREATE", "DROP", "FETCH", "GLOB", "GRANT", "LOCK", "RETURNING", "REVOKE", "ROLLBACK", "UNCACHE", "XOR",
)  # fmt: skip


class _Dialect(Spark):
    class Tokenizer(Spark.Tokenizer):
        STRING_ESCAPES = ["\\", "'", '"']  # Apache Spark reads 'O''Neil' as one text with an apostrophe.
        KEYWORDS = {word: kind for word, kind in Spark.Tokenizer.KEYWORDS.items() if word not in _FREE_WORDS}
        COMMANDS = set()  # The words after `show` or `explain` would otherwise be one token.


class _ConditionParser(SparkParser):
    """A parser that leaves a call as its name and arguments, where sqlglot would translate it for other dialects."""

    FUNCTIONS = {}
    FUNCTION_PARSERS = {name: SparkParser.FUNCTION_PARSERS[name] for name in ("CAST", "TRY_CAST", "TRIM", "SUBSTRING")}
    FUNCTION_PARSERS["SUBSTR"] = FUNCTION_PARSERS["SUBSTRING"]
    STRICT_CAST = True
    TERM = {**SparkParser.TERM, TokenType.DPIPE: exp.DPipe}  # In Spark, `||` binds as tightly as `+`.


def tokenize(text: str) -> list[Token]:
    """Split a text into tokens, leaving out its comments and hints."""
    try:
        tokens = [token for token in _Dialect().tokenize(text) if token.token_type != TokenType.HINT]
    except TokenError:
        raise ValueError("a quote or a comment in the SQL is not closed") from None
    for token in tokens:
        # Spark reads '\alpha' as `alpha`, so a comparison with a LaTeX name would quietly match nothing.
        if token.token_type == TokenType.STRING and (lost := _LOST_BACKSLASH.search(as_typed(token, text))):
            raise ValueError(f"SQL takes the backslash of {lost[1]} for an escape: write it twice, as in \\{lost[1]}")
    return tokens


def as_typed(token: Token, text: str) -> str:
    """Return a token as it stands in `text`, with any quotes and escapes."""
    return text[token.start : token.end + 1]


def parse_statement(text: str) -> exp.Expr:
    return _one_tree(lambda: SparkParser(dialect=_Dialect()).parse(tokenize(text), text))


def parse_condition(text: str) -> exp.Expr:
    return _one_tree(lambda: _ConditionParser(dialect=_Dialect()).parse_into(exp.Condition, tokenize(text), text))


def _one_tree(parse: Callable[[], Sequence[exp.Expr | None]]) -> exp.Expr:
    """Run a parser and return its only tree, or raise ValueError with the reason why there is not exactly one."""
    try:
        trees = [tree for tree in parse() if tree]
    except ParseError as error:
        near = f" near `{error.errors[0]['highlight']}`" if error.errors else ""
        hint = "a name that has a hyphen, or is a keyword, needs backticks"
        raise ValueError(f"the SQL cannot be read{near} ({hint})") from None
    except RecursionError:
        raise ValueError("the SQL has too many brackets inside each other") from None
    if len(trees) != 1:
        raise ValueError(f"the SQL must be one statement or expression, and it has {len(trees)}")
    return trees[0]


def quoted(node: exp.Expr) -> str:
    """Return a part of a tree as a message shows it: as SQL in backticks, cut to 80 characters."""
    text = node.sql(_Dialect, comments=False, normalize_functions="lower")
    return f"`{text}`" if len(text) <= 80 else f"`{text[:77]}...`"
