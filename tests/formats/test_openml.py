"""Tables with a column for each pixel, as ARFF and as Parquet."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hasy_lake.errors import LakeError
from hasy_lake.formats.pixel_table.arff import Arff
from hasy_lake.lake.documents import as_parquet
from tests.support.containers import arff
from tests.support.files import encoded, lines, noise
from tests.support.reading import pixels, read

X, Y = noise(3, 4) * (noise(3, 4, seed=1) > 99), ["7", "a b", "2"]
FLAT = X.reshape(3, 16)
PIXELS = {f"pixel{n}": "numeric" for n in range(1, 17)}
CLASSES = "{7, 'a b', 2}"
BARE = [",".join(map(str, values)) for values in FLAT]
DENSE = [f"{row},'{label}'" for row, label in zip(BARE, Y, strict=True)]
# A sparse row leaves out the zeros, and the first of the declared classes.
SPARSE = [
    "{"
    + ", ".join([f"{n} {value}" for n, value in enumerate(values) if value] + [f"16 '{label}'"] * (label != "7"))
    + "}"
    for values, label in zip(FLAT, Y, strict=True)
]
HEADER = PIXELS | {"class": CLASSES}
COLUMNS = dict(zip(PIXELS, FLAT.T, strict=True))
CATEGORIES = pa.array(Y).dictionary_encode()


def parquet(columns):
    return as_parquet(pa.table(columns))


def assert_is_x_and_y(assembly):
    assert np.array_equal([pixels(sample) for sample in assembly.kept], X)
    assert [sample.label for sample in assembly.kept] == Y


@pytest.mark.parametrize(
    "members",
    [
        {"a.arff": arff(HEADER, DENSE)},
        {"a.arff": arff(HEADER, SPARSE)},
        {"a.arff": arff(HEADER, [row + ", {0.5}" for row in [DENSE[0], *SPARSE[1:]]])},
        {"a.arff": arff(HEADER, [row.replace(",", " , ") + " % it's a remark" for row in DENSE])},
        {"a.arff": arff(HEADER, [row.replace(",", "\t") for row in DENSE]).replace("@attribute ", "@ATTRIBUTE\t")},
        {"a.arff": arff({f"'{name}'": kind for name, kind in HEADER.items()}, DENSE).replace("\n", "\r\n")},
        {"a.arff": arff({"int0": CLASSES} | PIXELS, [f'"{y}",{row}' for row, y in zip(BARE, Y, strict=True)])},
        {"x.arff": arff(PIXELS, BARE), "y.arff": arff({"answer": "string"}, [f"'{y}'" for y in Y])},
        {"x.pq": parquet(COLUMNS), "y.pq": parquet({"answer": Y})},
        {"a.csv": lines([[*PIXELS, "class"], *np.c_[FLAT, Y]]), "a.arff": "a copy"},
    ],
)
def test_the_ways_to_write_a_table_read_alike(tmp_path, members):
    assert_is_x_and_y(read(tmp_path, members, format="pixel-table"))


@pytest.mark.parametrize("format", ["parquet", "pixel-table"])
@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        (COLUMNS | {"class": CATEGORIES}, {}),
        ({"int0": CATEGORIES} | {name: column / 255 for name, column in COLUMNS.items()}, {}),
        (dict(sorted(COLUMNS.items())) | {"label": Y, "__index_level_0__": [5, 6, 7], "note": Y}, {}),
        ({name: column * 2.0 for name, column in COLUMNS.items()} | {"class": Y}, {"max_value": 510}),
        ({name: pa.array(column.astype(str)).dictionary_encode() for name, column in COLUMNS.items()} | {"y": Y}, {}),
    ],
)
def test_either_format_reads_parquet_with_a_column_for_each_pixel(tmp_path, format, columns, settings):
    assert_is_x_and_y(read(tmp_path, {"dataset_554.pq": parquet(columns)}, format=format, **settings))


@pytest.mark.parametrize(("images", "width"), [(FLAT, 4), (X / 255, 4), (X.reshape(3, 2, 8), 8)])
def test_a_column_may_hold_lists_of_pixels(tmp_path, images, width):
    table = parquet({"pixels": [images[0, :1].tolist(), *images.tolist(), None], "label": ["x", *Y, "x"]})
    assembly = read(tmp_path, {"a.parquet": table}, format="parquet")
    assert np.array_equal([pixels(sample) for sample in assembly.kept], X.reshape(3, -1, width))
    assert [sample.label for sample in assembly.kept] == Y and len(assembly.rejected) == 2


def test_max_value_still_applies_to_a_column_of_image_files(tmp_path):
    table = parquet({"image": [encoded(np.array([[0, 20]], np.uint8))], "label": [1]})
    [sample] = read(tmp_path, {"a.parquet": table}, format="parquet", max_value=20).kept
    assert list(sample.pixels) == [0, 255]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (f"{BARE[0]},?", "it has no label"),
        (f"{BARE[0]},9", "`9` is not among the values"),
        (f"{BARE[0]},'7", "a quote is not closed"),
        (BARE[0], "it has 16 values, not 17"),
        ("{3 ?}", "a value is missing"),
        ("{17 1}", "no attribute 17"),
        ("{3 1, 4", "not a sparse row"),
    ],
)
def test_a_bad_row_is_a_reject(tmp_path, row, reason):
    assembly = read(tmp_path, {"a.arff": arff(HEADER, [row, *DENSE])}, format="pixel-table")
    assert_is_x_and_y(assembly)
    assert reason in assembly.rejected[0].reason


def test_a_null_pixel_is_a_reject(tmp_path):
    table = parquet(COLUMNS | {"pixel3": [1, None, 1], "class": Y})
    assert [s.reason for s in read(tmp_path, {"a.pq": table}, format="parquet").rejected] == ["a value is missing"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.arff": arff(HEADER, []).replace("@data", "")}, "no line `@data`"),
        ({"a.arff": arff({"bag": "relational"}, [])}, "line 4 .* its type `relational`"),
        ({"a.arff": arff(PIXELS, BARE)}, "no column is headed `label`"),
        ({"a.pq": parquet({"image": [b"PNG"], "label": [1]})}, "format: parquet"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(tmp_path, members, message):
    with pytest.raises(LakeError, match=message):
        read(tmp_path, members, format="pixel-table")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text("a\\'\"%,{}? 1\tn", min_size=1), min_size=1, max_size=4), st.booleans())
def test_any_text_that_weka_quotes_comes_back(values, is_sparse):
    escapes = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "%": "\\%", "\t": "\\t"})
    quoted = [f"'{value.translate(escapes)}'" for value in values]
    row = "{" + ",".join(f"{n} {value}" for n, value in enumerate(quoted)) + "}" if is_sparse else ",".join(quoted)
    table = Arff(enumerate([*(f"@attribute {value} {{{value}}}" for value in quoted), "@data"]))
    assert table.cells(row, range(len(values))) == [attribute.name for attribute in table.attributes] == values


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("01'\"%,{}? \\", min_size=1, max_size=9))
def test_any_row_has_its_cells_or_a_reason(row):
    table = Arff(enumerate(["@attribute a real", "@attribute b real", "@data"]))
    try:
        assert len(table.cells(row)) == 2
    except ValueError as error:
        assert "invalid literal" not in str(error) and "zip()" not in str(error)
