"""Conditions in Spark SQL, as `where` takes them. Each must be a function of one row, or a rebuild would differ."""

import re

_LITERAL = re.compile(r"""(?<!\w)[rR]'[^']*'|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_LOST_BACKSLASH = re.compile(r"(?<!\\)(?:\\\\)*\\[A-Za-z]+")
_BEYOND_THE_ROW = re.compile(r";|--|/\*|\b(select|over|table|values|current_\w+|localtimestamp|session_user)\b")
_BEFORE_A_BRACKET = """
    and or not in like ilike rlike regexp between case when then else is from as div any all abs ascii bigint boolean
    cast ceil char_length coalesce concat concat_ws contains conv crc32 decimal double element_at endswith exp float
    floor greatest hash if ifnull instr int isnan isnotnull isnull lcase least left length ln locate log lower lpad
    ltrim md5 mod nullif nvl pmod pow power regexp_extract regexp_like regexp_replace replace reverse right round rpad
    rtrim sha1 sha2 sign size split split_part sqrt startswith string substr substring substring_index translate trim
    try_cast ucase upper xxhash64 array array_contains
"""


def check(condition: str) -> str:
    if lost := lost_backslash(condition):
        raise ValueError(lost)
    bare = without_literals(condition).replace("`", "").lower()
    called = (name for name in re.findall(r"(\w+)\s*\(", bare) if name not in _BEFORE_A_BRACKET.split())
    if found := next(called, None) or next((word[0] for word in _BEYOND_THE_ROW.finditer(bare)), None):
        raise ValueError(f"a condition must be a deterministic expression over one row, and `{found}` may not be")
    return condition


def without_literals(sql: str) -> str:
    return _LITERAL.sub("''", sql)


def lost_backslash(sql: str) -> str | None:
    """Spark reads '\\alpha' as `alpha`, so a comparison with a LaTeX name would quietly match nothing."""
    for literal in _LITERAL.findall(sql):
        if literal[0] not in "rR" and (found := _LOST_BACKSLASH.search(literal)):
            return f"SQL takes the backslash of {found[0]} for an escape: write it twice"
    return None
