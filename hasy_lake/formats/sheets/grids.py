"""What is where on a scanned form. Rows and columns count from 0, and pages from 1."""

import itertools
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from hasy_lake.params import AnyCase, Settings, Texts

Place = tuple[int, int]
MAX_LINES = 100


def _numbers(value: Any) -> Any:
    """`3`, `"2-18"`, `"0, 1, 12-13"`, or a list of those."""
    numbers: list[int] = []
    for text in re.split(r"[,;]", ",".join(map(str, value)) if isinstance(value, list) else str(value)):
        found = re.fullmatch(r"\s*(\d{1,4})\s*(?:(?:-|\N{EN DASH}|\.\.)\s*(\d{1,4})\s*)?", text)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise ValueError(f"{text!r} is neither a number nor a range such as 2-18")
        numbers += range(int(found[1]), int(found[2] or found[1]) + 1)
    return numbers


def _from_one(pages: list[int]) -> list[int]:
    if 0 in pages:
        raise ValueError("there is no page 0: pages count from 1")
    return pages


Numbers = Annotated[list[int], BeforeValidator(_numbers)]
Pages = Annotated[Numbers, AfterValidator(_from_one)]


class GridSize(Settings):
    rows: int = Field(ge=1, le=MAX_LINES)
    columns: int = Field(ge=1, le=MAX_LINES)


class CellLabels(Settings):
    by: Annotated[Literal["row", "column", "cell"], AnyCase]
    cycle: list[str | None] = Field(min_length=1)
    """Repeated as often as it takes. `null` skips its row, column or cell."""

    @field_validator("cycle")
    @classmethod
    def _listed_one_by_one(cls, cycle: list[str | None]) -> list[str | None]:
        if len(cycle) == 1 and re.fullmatch(r"\w ?(-|\N{EN DASH}|\.\.+) ?\w|\d+-\d+|\S+([ ;,]+\S){2,}", cycle[0] or ""):
            raise ValueError(f"{cycle[0]!r} would be one label: list each, with commas between them")
        return cycle

    def along(self, count: int, written: list[int]) -> dict[int, str | None]:
        """The label of each written row or column, out of `count`.

        A skipped heading takes no label, and a spoilt row does. The cycle's length tells which is meant.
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
    @model_validator(mode="before")
    @classmethod
    def _singular_will_do(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {f"{key}s" if key in ("row", "column", "page", "file") else key: value for key, value in data.items()}


class Cells(_Plurals):
    """Where these rows cross these columns. What is left out means all."""

    rows: Numbers | None = None
    columns: Numbers | None = None

    def holds(self, row: int, column: int) -> bool:
        return (self.rows is None or row in self.rows) and (self.columns is None or column in self.columns)

    def require_within(self, grid: GridSize) -> None:
        for name, numbers, count in (("row", self.rows, grid.rows), ("column", self.columns, grid.columns)):
            if numbers and max(numbers) >= count:
                raise ValueError(f"there is no {name} {max(numbers)}: they run from 0 to {count - 1}")


class Exclusion(Cells):
    files: Texts
    pages: Pages | None = None


class Layout(Settings):
    """What is unset in an entry of `layouts` is as the source has it."""

    grid: GridSize | None = None
    labels: CellLabels | None = None
    skip: list[Cells] = Field(default_factory=list)
    corners: Annotated[list[tuple[float, float]], Field(min_length=4, max_length=4)] | None = None
    markers: bool = False
    turn: Literal[0, 90, 180, 270] = 0
    pen: Annotated[Literal["black", "red", "green", "blue"], AnyCase] | None = None

    @field_validator("corners")
    @classmethod
    def _go_clockwise(cls, corners: list[tuple[float, float]] | None) -> list[tuple[float, float]] | None:
        points = [complex(*corner) for corner in corners or []]
        if any(
            ((points[n - 1] - points[n - 2]).conjugate() * (points[n] - points[n - 1])).imag <= 0
            for n in range(len(points))
        ):
            raise ValueError(
                "give [x, y] of the grid's top left, top right, bottom right and bottom left, in that order"
            )
        return corners

    def over(self, base: "Layout") -> Self:
        return self.model_copy(
            update={name: getattr(base, name) for name in Layout.model_fields.keys() - self.model_fields_set}
        )

    @property
    def shape(self) -> Place:
        assert self.grid is not None
        return self.grid.rows, self.grid.columns

    def cell_labels(self) -> dict[Place, str]:
        """Of the cells that are not skipped. By `cell`, the cycle runs along the rows and passes over the others."""
        if self.grid is None or self.labels is None:
            raise ValueError(
                "it needs `grid` and `labels`, such as {rows: 10, columns: 10} and {by: row, cycle: [0, 1]}"
            )
        for cells in self.skip:
            cells.require_within(self.grid)
        (rows, columns), by, cycle = self.shape, self.labels.by, self.labels.cycle
        places = [
            (r, c) for r in range(rows) for c in range(columns) if not any(cells.holds(r, c) for cells in self.skip)
        ]
        count = {"row": rows, "column": columns, "cell": len(places)}[by]
        if len(cycle) > count:
            raise ValueError(f"`labels.cycle` has {len(cycle)} labels for {count} {by}s")
        steps = range(count) if by == "cell" else [place[by == "column"] for place in places]
        labels = self.labels.along(count, sorted(set(steps)))
        return {place: label for place, step in zip(places, steps, strict=True) if (label := labels[step])}


class FilesLayout(_Plurals, Layout):
    files: Texts
    pages: Pages | None = None
