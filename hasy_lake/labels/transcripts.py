"""Tables of transcriptions, rewritten as plain CSV with a header.

A text may hold any separator and any quote, and many such tables were written by joining strings. So whether a quote
belongs to the table or to the text is settled for the whole file, from its first rows.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

from hasy_lake.errors import LakeError
from hasy_lake.labels import text
from hasy_lake.labels.naming import IMAGE_EXTENSIONS

_LOOK_AHEAD = 10_000
_QUOTED = r'"(?:[^"]|"")*+"'
_REST = r"(?P<rest>(?:[\t ,;|].*)?)"
_FILE_AND_TEXT = re.compile(rf'"?(?P<file>[^\t"]*?\.(?:{IMAGE_EXTENSIONS}))"?{_REST}', re.IGNORECASE)
_ID_AND_TEXT = re.compile(rf"(?P<file>(?=[\w./-]*\d)[\w./-]+){_REST}")
_IAM = re.compile(
    r"(?P<file>(?P<form>\w+-\w+)-(?:(?P<is_word>\d+-\d+)|\S+))(?: \d+)? (?P<segmentation>ok|err)"
    r"(?(is_word)(?: -?\d+){5,6}+ \S+|(?: -?\d+){6}) (?P<text>.*)"
)
"""A row of IAM's `lines.txt`, `sentences.txt` or `words.txt`. A word has a grammatical tag before it."""
_NEEDS_HEADER = "Correct it, or give the table a header."


def as_csv(numbered: text.Lines, headings: Mapping[str, Sequence[str]]) -> text.Lines:
    """Return a table's lines with each cell in quotes. `headings` may head its `file` and its `label`."""
    top = list(islice(numbered, _LOOK_AHEAD))
    header = [headings["file"][0], headings["label"][0]]
    if _IAM.fullmatch(next((line.strip() for _, line in top if not line.startswith("#")), "")):
        return chain([(0, _joined([*header, "form", "segmentation"]))], _iam_rows(chain(top, numbered)))
    rows = [line.strip() for _, line in top]
    if rows and _FILE_AND_TEXT.fullmatch(rows[0]):
        return chain([(0, _joined(header))], _bare_rows(chain(top, numbered), _FILE_AND_TEXT, rows))
    try:
        table = text.Table(iter(top), headings)
    except LakeError as error:
        if rows and all(map(_ID_AND_TEXT.fullmatch, rows[: text.TITLE_LINES])):
            return chain([(0, _joined(header))], _bare_rows(chain(top, numbered), _ID_AND_TEXT, rows))
        fix = "Add a header, or name your columns with `labels.file_column` and `labels.label_column`."
        raise LakeError(error.cause, fix) from None
    top = [(number, line) for number, line in top if number >= table.header_line]
    return _headed_rows(top, numbered, table.separator, len(table.header))


def _iam_rows(numbered: text.Lines) -> text.Lines:
    for number, line in numbered:
        if line.startswith("#"):
            continue
        if not (row := _IAM.fullmatch(line.strip())):
            raise LakeError(f"line {number} is not one of IAM's, as the first is", _NEEDS_HEADER)
        written = row["text"] if row["is_word"] else row["text"].replace("|", " ")
        yield number, _joined([row["file"], written, row["form"], row["segmentation"]])


def _bare_rows(numbered: text.Lines, pattern: re.Pattern[str], top: Sequence[str]) -> text.Lines:
    """Yield the rows of a table without a header. Each is a file, and then all the rest as its text."""
    starts = [row["rest"].lstrip(" ")[0] for row in map(pattern.fullmatch, top) if row and row["rest"]]
    separator = next((each for each in text.SEPARATORS if starts.count(each) > len(starts) / 2), " ")
    has_quoting = separator != " " and _has_quoting(top, separator, 2, has_header=False)
    widths = {len(_cells(row, separator)) for row in top}
    if separator != " " and len(top) > 2 and len(widths) == 1 and max(widths) > 2:
        raise LakeError(f"each line has {max(widths)} columns, and none has a heading", "Give the table a header.")
    for number, line in numbered:
        row = pattern.fullmatch(line.strip())
        if not row or (row["rest"] and not re.match(f" *{re.escape(separator)}", row["rest"])):
            raise LakeError(f"line {number} is not an image and its text, as the others are", _NEEDS_HEADER)
        written = row["rest"].partition(separator)[2].strip()
        has_tab = separator == "\t" and "\t" in written
        if re.fullmatch(_QUOTED, written) and (has_quoting or has_tab):
            written = _unquoted(written)
        elif has_tab:
            cause = f"line {number} has more columns than an image and its text"
            raise LakeError(cause, "Give the table a header, or put quotes around a text that contains a tab.")
        yield number, _joined([row["file"], written])


def _headed_rows(top: list[tuple[int, str]], rest: text.Lines, separator: str, width: int) -> text.Lines:
    has_quoting = _has_quoting([line for _, line in top], separator, width, has_header=True)
    is_padded = all(line.endswith(separator) for _, line in top[1:]) and len(top) > 2
    for number, line in chain(top, rest):
        # A spreadsheet pads all its rows alike, so one more separator at the end of some is their texts' punctuation.
        may_lose_mark = separator != "\t" and not is_padded and line.rstrip().endswith(separator)
        if may_lose_mark and (count := len(_cells(line, separator))) > width:
            cause = f"line {number} has {count} cells, but the header has {width}"
            raise LakeError(cause, f"Put quotes around a text that contains or ends in {separator!r}.")
        if '"' not in line or (has_quoting and line.count('"') % 2):
            yield number, line  # A quote that stays open may start a cell that spans lines, which the table reports.
        elif has_quoting or line.count(separator) >= width:
            yield number, _joined(map(_unquoted, _cells(line, separator)), separator)
        else:
            yield number, _joined(line.split(separator), separator)


def _has_quoting(rows: Sequence[str], separator: str, width: int, has_header: bool) -> bool:
    """Return whether quotes around a cell are the table's own.

    They are in a CSV file. Between tabs or bars, they are if they stand where a writer of CSV would have put them.
    """
    if separator in ",;" or any('"' in row and row.count(separator) < width - 1 for row in rows):
        return True
    cells = [_cells(row, separator) for row in rows]
    with_quotes = [cell for row in cells for cell in row if '"' in cell]
    if not all(re.fullmatch(_QUOTED, cell) for cell in with_quotes):
        return False
    if all('"' in row for row in rows[has_header:]) or any('""' in cell or separator in cell for cell in with_quotes):
        return True
    # Excel also quotes the cells that have a comma, and only those.
    return all(('"' in cell) == ("," in cell) for row in cells for cell in row)


def _cells(line: str, separator: str) -> list[str]:
    """Split a line at each separator that is not within a whole quoted cell. The cells keep their quotes."""
    border = re.escape(separator)
    return re.findall(f"{border} *({_QUOTED}(?= *(?:{border}|$))|[^{border}]*)", separator + line)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell


def _joined(cells: Iterable[str], separator: str = ",") -> str:
    return separator.join('"{}"'.format(cell.replace('"', '""')) for cell in cells)
