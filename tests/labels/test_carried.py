import json

import pytest

from hasy_lake import formats
from hasy_lake.sources.counts import SourceCounts
from tests.support.files import encoded, lines, noise, put
from tests.support.reading import read
from tests.support.running import own

LINE = "[[[0, 0], [9, 9]]]"


def photos(values):
    table = [["file", "label", "height"], *([f"{n}.png", n % 2, value] for n, value in enumerate(values))]
    files = {f"{n}.png": encoded(image) for n, image in enumerate(noise(len(values)))}
    return files | {"t.csv": lines(table, ";")}, {"format": "images", "labels": {"table": "t.csv"}}


def pixel_rows(values):
    table = [["label", "height", *"abcd"], *([n % 2, value, 0, 9, 9, n] for n, value in enumerate(values))]
    return {"t.csv": lines(table, "\t")}, {"format": "pixel-table"}


def stroke_rows(values):
    table = [["label", "height", "strokes"], *([n % 2, f'"{value}"', f'"{LINE}"'] for n, value in enumerate(values))]
    return {"t.csv": lines(table)}, {"format": "strokes", "ink": "dark"}


def json_rows(values):
    rows = [json.dumps({"label": 1, "height": value, "strokes": LINE}) for value in values]
    return {"t.jsonl": "\n".join(rows)}, {"format": "strokes", "ink": "dark"}


def typed(folder, write, values, **settings):
    files, form = write(values)
    form = {"ink": "light", "columns": "height", **form, **settings}
    reader = formats.reader(form, "source")
    return SourceCounts.of(read(folder, files, **form), reader).columns(reader)["height"]


@pytest.mark.parametrize("write", [photos, pixel_rows, stroke_rows])
@pytest.mark.parametrize(
    ("values", "kind", "warned_of"),
    [
        (["0,5", "2", "-1,25E-03", "1,234"], "double", None),
        (["1,0", "2,0", ""], "int64", None),
        (["1,234", "12"], "string", "1,234"),
        (["0,5", "1.234"], "string", "1.234"),
        (["0,5", "1.234,5"], "string", "1.234,5"),
        (["0.5", "2", "n/a"], "string", "n/a"),
        (["007", "123", "456"], "string", None),
        (["red, dark", "blue", "1"], "string", None),
    ],
)
def test_a_column_of_numbers_is_numeric_or_a_warning_says_why_not(tmp_path, write, values, kind, warned_of):
    column = typed(tmp_path, write, values)
    assert (column.type, column.warning and column.warning.cause.split("`")[3]) == (kind, warned_of)


def test_a_setting_or_a_format_with_types_settles_what_a_comma_means(tmp_path):
    assert typed(tmp_path, photos, ["1,234", "12"], decimal_comma=True) == ("double", True, None)
    assert typed(tmp_path, photos, ["1,2", "3,4"], decimal_comma=False) == ("string", False, None)
    assert typed(tmp_path, json_rows, ["1,2", "3,4"]) == ("string", False, None)


def test_decimal_commas_are_published_as_numbers_and_the_guess_is_shown(bench):
    files, form = photos(["0,5", "2", "", "-1,25"])
    put(bench.folder / "a", files)
    assert "decimal commas in `height`" in bench.configure({"a": own("a", columns="height", **form)}).build()
    assert [row["height"] for _, row in sorted(bench.rows().items())] == [0.5, 2, None, -1.25]
    put(bench.folder / "a", photos(["0,5", "2", "-", "-1,25"])[0])
    assert "`height` is carried as text, since `-`" in bench.build()
