"""Tables with a row for each box, or with a row for each page and all its boxes in one cell."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.box_files import BOXES_IN_CELL, BoxColumns, BoxForm, box_columns, is_box_table
from hasy_lake.formats.boxes.stated import NoSample, Size, StatedBox, region_of, size_of
from hasy_lake.labels import text
from hasy_lake.labels.carried import CarriedColumns, delimited, left_out, pack_values
from hasy_lake.labels.naming import split_of_folder
from hasy_lake.labels.workbooks import Sheet, is_workbook, sheets_of
from hasy_lake.params import AnyCase, Settings, Texts
from hasy_lake.records.record import Record, observation
from hasy_lake.records.regions import Region

_FILE_HEADINGS = """
    file filename path filepath image imagepath imagename imagefile img imgname imgpath imageid imgid page name id
"""
_LABEL_HEADINGS = """
    label labelname classname categoryname class category unicode char character symbol letter digit labels target text
    name classid categoryid
"""
_PAGE_SIZES = [(f"{page}width", f"{page}height") for page in ("image", "img", "page", "")]
_FORM_IN_WORDS = {"corners": "corners", "xywh": "top left and size", "center": "centre and size", "polygon": "corners"}
_SAY_FORM = "Set `labels.box_form` to `corners`, `xywh` (the top left and the size) or `center`."
_NAMES_A_CORNER = re.compile(r"left|min|[01]", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))")
"""A number with a decimal comma. `1,250` is not one, since it may be more than a thousand."""


class BoxTable(Settings):
    """The settings that say which columns of a table hold the page, the label, the box and the writer."""

    file_column: Texts = Field(_FILE_HEADINGS.split())
    label_column: Texts = Field(_LABEL_HEADINGS.split())
    writer_column: Texts = Field(["writer", "writer_id"])
    box_columns: Texts | None = None
    """The headings of a box's four numbers, or of one column that has them all. By default they are the usual ones."""
    box_form: Annotated[Literal["corners", "xywh", "center"], AnyCase] | None = None
    """What those numbers are. By default the headings say so."""

    @model_validator(mode="after")
    def _names_a_box(self) -> Self:
        if self.box_columns is not None and len(self.box_columns) not in (1, 4):
            raise ValueError("`box_columns` names four columns, or one that holds all four numbers")
        return self

    def boxes(self, member: Member, carrier: CarriedColumns) -> Iterator[StatedBox | NoSample | Record]:
        """Yield the boxes of the table `member`, and observations on how it was read."""
        if not is_workbook(member.path):
            yield from self._boxes(text.lines(member.stream), carrier)
            return
        sheets = sheets_of(member)
        visible = [sheet for sheet in sheets if not sheet.is_hidden]
        # If no sheet has boxes, reading the first says what it lacks.
        chosen = list(filter(self.has_boxes, visible)) or visible[:1]
        for sheet in sheets:
            if sheet in chosen:
                yield from self._boxes(iter(sheet.lines), carrier, sheet)
            else:
                yield NoSample(f"sheet {sheet.name}", "a hidden sheet" if sheet.is_hidden else "the sheet has no boxes")

    def has_boxes(self, sheet: Sheet) -> bool:
        """Return whether a workbook's sheet has the headings of a box."""
        top = [line for _, line in sheet.lines[: text.TITLE_LINES]]
        if self.box_columns:
            return any(text.key_among(text.cells(line, ","), self.box_columns) for line in top)
        return is_box_table(top)

    def _boxes(
        self, lines: text.Lines, carrier: CarriedColumns, sheet: Sheet | None = None
    ) -> Iterator[StatedBox | NoSample | Record]:
        """Yield the boxes of a delimited table, which may be made from a `sheet`."""
        try:
            table = text.Table(lines, {"label": self.label_column})
        except LakeError as error:
            if error.cause.startswith("no header"):
                error.fix = "Add a header, or name your columns with `labels.label_column` and `labels.box_columns`."
            raise
        header = table.header
        box = self._box_columns(table)
        roles = {"label": self.label_column, "file": self.file_column, "split": ["split"], "writer": self.writer_column}
        positions = {role: table.position(role, names) for role, names in roles.items()}
        for role in ("file", "writer"):
            if positions[role] < 0 and f"{role}_column" in self.model_fields_set:
                raise LakeError(f"it has no column `{roles[role][0]}`", f"Correct `labels.{role}_column`.")
        if positions["file"] == positions["label"]:
            cause = f"its column `{header[positions['file']]}` could hold the labels or the pages"
            raise LakeError(cause, "Name both, with `labels.label_column` and `labels.file_column`.")
        size_positions = _page_size_columns(table, box.positions)
        used = [header[position] for position in (*positions.values(), *box.positions) if position >= 0]
        carried = carrier.find(header, used)
        form = self.box_form or box.form
        if form is None:
            raise LakeError(f"its headings do not say what the numbers in `{header[box.positions[0]]}` are", _SAY_FORM)
        if sheet:
            sheet.refuse_dates([*positions.values(), *box.positions], table.header_line)
        row_word = f"sheet {sheet.name}, row" if sheet else "line"
        default_split = (sheet and split_of_folder(sheet.name)) or ""
        # In shares of the page, a bare `x` and `y` are the centre to YOLO and the top left to other programs.
        names_corner = any(_NAMES_A_CORNER.search(header[position]) for position in box.positions)
        takes_shares = self.box_form is not None or form != "xywh" or names_corner

        place = ", ".join(header[position] for position in box.positions) or f"in `{header[positions['label']]}`"
        yield observation("labels", f"a table of boxes ({place}: {_FORM_IN_WORDS[form]})")
        yield delimited()
        yield from left_out(header, used, carried.values(), [header[at] for at in size_positions if at >= 0])
        picked = [*positions.values(), *size_positions, *map(header.index, carried.values()), *box.positions]
        for number, (label, file, split, writer, width, height, *rest) in table.pick(picked):
            where, size = f"{row_word} {number}", size_of(width, height)
            if not file and positions["file"] >= 0:
                raise LakeError(f"{where} names no page", "Name one, or remove the line.")
            stated = split or default_split, writer, pack_values(dict(zip(carried, rest, strict=False)))
            values = rest[len(carried) :]
            if not (label or any(values)):
                yield NoSample(where, "it lists no box")
            elif box.positions:
                yield StatedBox(where, file or None, label, _region(values, form, size, takes_shares), *stated)
            elif not BOXES_IN_CELL.fullmatch(label):
                fix = "Correct the line, or name the columns of the boxes with `labels.box_columns`."
                raise LakeError(f"{where} does not have a label and four numbers for each box", fix)
            else:
                words = label.split()
                for start in range(0, len(words), 5):
                    region = _region(words[start + 1 : start + 5], form, size, takes_shares)
                    yield StatedBox(f"{where}, box {start // 5 + 1}", file or None, words[start], region, *stated)

    def _box_columns(self, table: text.Table) -> BoxColumns:
        """Return the columns of the box. There are none if the boxes are in the label's cell."""
        if self.box_columns is None:
            box = box_columns(table.header) or BoxColumns([], "xywh")
            for position in box.positions:
                table.position("box", [table.header[position]])  # This refuses a heading that is there twice.
            return box
        positions = [table.position("box", [heading]) for heading in self.box_columns]
        if -1 in positions:
            raise LakeError(
                f"it has no column `{self.box_columns[positions.index(-1)]}`", "Correct `labels.box_columns`."
            )
        usual = box_columns(self.box_columns)
        return BoxColumns(positions, usual.form if usual and usual.positions == [0, 1, 2, 3] else None)


def _page_size_columns(table: text.Table, taken: Sequence[int]) -> list[int]:
    """Return the positions of the page's width and height, which are -1 if the table has no such columns."""
    for headings in _PAGE_SIZES:
        positions = [table.position("page's size", [heading]) for heading in headings]
        if -1 not in positions and not set(positions) & set(taken):
            return positions
    return [-1, -1]


def _region(cells: Sequence[str], form: BoxForm, size: Size | None, takes_shares: bool) -> Region | str:
    """Return the region in a row's cells. Fractions that are all about 1 or less are shares of the page."""
    if len(cells) == 1:
        cells = re.split(r"[\s,;]+", cells[0].strip("[]() "))
    region = region_of([cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells], form)
    if isinstance(region, str):
        return region
    outline: list[float] = region.outline  # type: ignore[assignment]
    if all(abs(value) < 1.5 for value in outline) and any(value % 1 for value in outline):
        if not takes_shares:
            cause = "its boxes are in shares of the page, and it does not say which point their x and y are"
            fix = "For YOLO's centre, set `labels: {box_form: center}`. For the top left, set it to `xywh`."
            raise LakeError(cause, fix)
        return region._replace(in_shares=True)
    # Beside corners, `width` and `height` may be the box's own.
    is_own = size and abs(outline[2] - outline[0] - size[0]) <= 1 and abs(outline[3] - outline[1] - size[1]) <= 1
    return region if is_own else region._replace(page_size=size)
