"""The settings that say what is where on a scanned form. Rows and columns count from 0, and pages from 1."""

import itertools
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from hasy_lake.params import AnyCase, Settings, Texts

Place = tuple[int, int]
"""The row and the column of a cell."""
MAX_LINES = 100
"""The most rows, and the most columns, that a grid may have."""


def _numbers(value: Any) -> Any:
    """Expand a setting such as `3`, `"2-18"` or `"0, 1, 12-13"`, or a list of those, into its numbers."""
    numbers: list[int] = []
    joined = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    for text in re.split(r"[,;]", joined):
        match = re.fullmatch(r"\s*(\d{1,4})\s*(?:(?:-|\N{EN DASH}|\.\.)\s*(\d{1,4})\s*)?", text)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise ValueError(f"{text!r} is neither a number nor a range such as 2-18")
        numbers += range(int(match[1]), int(match[2] or match[1]) + 1)
    return numbers


def _refuse_page_zero(pages: list[int]) -> list[int]:
    if 0 in pages:
        raise ValueError("there is no page 0: pages count from 1")
    return pages


Numbers = Annotated[list[int], BeforeValidator(_numbers)]
Pages = Annotated[Numbers, AfterValidator(_refuse_page_zero)]


class GridSize(Settings):
    rows: int = Field(ge=1, le=MAX_LINES)
    columns: int = Field(ge=1, le=MAX_LINES)


class CellLabels(Settings):
    """The labels of a grid's cells, which change from row to row, from column to column, or from cell to cell."""

    by: Annotated[Literal["row", "column", "cell"], AnyCase]
    cycle: list[str | None] = Field(min_length=1)
    """The labels in order, repeated as often as it takes. A `null` skips its row, column or cell."""

    @field_validator("cycle")
    @classmethod
    def _refuse_range_as_label(cls, cycle: list[str | None]) -> list[str | None]:
        """Refuse a lone label such as `0-9`, `a..z` or `a b c`, which was surely meant as several."""
        if len(cycle) == 1 and re.fullmatch(r"\w ?(-|\N{EN DASH}|\.\.+) ?\w|\d+-\d+|\S+([ ;,]+\S){2,}", cycle[0] or ""):
            raise ValueError(f"{cycle[0]!r} would be one label: list each, with commas between them")
        return cycle

    def along(self, count: int, written: list[int]) -> dict[int, str | None]:
        """Return the label of each row (or column, or cell) that is not skipped, by its index.

        `count` is the number of rows in all, and `written` has the indices of those that are not skipped.

        A skipped heading uses up no label, but a spoilt row does. The cycle's length tells which is meant: ten labels
        on eleven rows pass over the skipped row, and ten labels on ten rows count it.
        """
        counted = {line: self.cycle[line % len(self.cycle)] for line in written}
        passed_over = dict(zip(written, itertools.cycle(self.cycle), strict=False))
        fits_all, fits_written = (lines % len(self.cycle) == 0 for lines in (count, len(written)))
        if counted != passed_over and fits_all == fits_written:
            raise ValueError(
                f"it is unclear whether a skipped {self.by} uses up a label: "
                f"give `labels.cycle` all {count} {self.by}s, with `null` for the skipped ones"
            )
        return counted if fits_all else passed_over


class _Plurals(Settings):
    """Settings in which `row`, `column`, `page` and `file` may be written for their plurals."""

    @model_validator(mode="before")
    @classmethod
    def _accept_singular_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {f"{key}s" if key in ("row", "column", "page", "file") else key: value for key, value in data.items()}


class Cells(_Plurals):
    """The cells where these rows cross these columns. Leaving out either means all of them."""

    rows: Numbers | None = None
    columns: Numbers | None = None

    def holds(self, row: int, column: int) -> bool:
        return (self.rows is None or row in self.rows) and (self.columns is None or column in self.columns)

    def require_within(self, grid: GridSize) -> None:
        for name, numbers, count in (("row", self.rows, grid.rows), ("column", self.columns, grid.columns)):
            if numbers and max(numbers) >= count:
                raise ValueError(f"there is no {name} {max(numbers)}: they run from 0 to {count - 1}")


class Exclusion(Cells):
    """An entry of `exclude`, which leaves out some cells, some pages or the whole of the files that it names."""

    files: Texts
    pages: Pages | None = None


class Layout(Settings):
    """The grid on a page, its labels, and how to find it. An entry of `layouts` takes unset keys from its source."""

    grid: GridSize | None = None
    labels: CellLabels | None = None
    skip: list[Cells] = Field(default_factory=list)
    corners: Annotated[list[tuple[float, float]], Field(min_length=4, max_length=4)] | None = None
    markers: bool = False
    turn: Literal[0, 90, 180, 270] = 0
    pen: Annotated[Literal["black", "red", "green", "blue"], AnyCase] | None = None

    @field_validator("corners")
    @classmethod
    def _require_clockwise(cls, corners: list[tuple[float, float]] | None) -> list[tuple[float, float]] | None:
        points = [complex(*corner) for corner in corners or []]
        edges = [points[n] - points[n - 1] for n in range(len(points))]
        # The cross product of an edge and the next is positive where the outline turns clockwise.
        cross_products = [(edges[n - 1].conjugate() * edges[n]).imag for n in range(len(edges))]
        if any(product <= 0 for product in cross_products):
            raise ValueError(
                "give [x, y] of the grid's top left, top right, bottom right and bottom left, in that order"
            )
        return corners

    def over(self, base: "Layout") -> Self:
        """Return this layout with its unset keys taken from `base`."""
        return self.model_copy(
            update={name: getattr(base, name) for name in Layout.model_fields.keys() - self.model_fields_set}
        )

    @property
    def shape(self) -> Place:
        assert self.grid is not None
        return self.grid.rows, self.grid.columns

    def cell_labels(self) -> dict[Place, str]:
        """Return the label of each cell that is not skipped.

        With `by: cell`, the cycle runs along the rows and passes over the skipped cells.
        """
        if self.grid is None or self.labels is None:
            raise ValueError(
                "it needs `grid` and `labels`, such as {rows: 10, columns: 10} and {by: row, cycle: [0, 1]}"
            )
        for cells in self.skip:
            cells.require_within(self.grid)
        rows, columns = self.shape
        by, cycle = self.labels.by, self.labels.cycle
        all_places = itertools.product(range(rows), range(columns))
        places = [place for place in all_places if not any(cells.holds(*place) for cells in self.skip)]
        count = {"row": rows, "column": columns, "cell": len(places)}[by]
        if len(cycle) > count:
            raise ValueError(f"`labels.cycle` has {len(cycle)} labels for {count} {by}s")
        if by == "row":
            indices = [row for row, _ in places]
        elif by == "column":
            indices = [column for _, column in places]
        else:
            indices = list(range(count))
        label_at = self.labels.along(count, sorted(set(indices)))
        labels = {place: label_at[index] for place, index in zip(places, indices, strict=True)}
        return {place: label for place, label in labels.items() if label}


class FilesLayout(_Plurals, Layout):
    """An entry of `layouts`, which is the layout of the files and pages that it names."""

    files: Texts
    pages: Pages | None = None
