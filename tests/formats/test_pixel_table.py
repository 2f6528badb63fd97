import numpy as np
import pytest

from hasy_lake.errors import LakeError
from tests.support.files import lines, noise
from tests.support.reading import pixels, read

X, Y = noise(3, 4), [2, 0, 1]
FLAT = X.reshape(3, 16).tolist()
ROWS = [[label, *values] for label, values in zip(Y, FLAT, strict=True)]
HEADER = ["label", *(f"pixel{n}" for n in range(16))]
BY_NAME = sorted(range(17), key=HEADER.__getitem__)
HOT = np.eye(3, dtype=int)[Y].tolist()


@pytest.mark.parametrize(
    ("members", "labels"),
    [
        ({"a.csv": lines([HEADER, *ROWS])}, {}),
        (
            {
                "a.CSV": "\ufeffDigits, 2024\r\n\r\n"
                + lines([map(str.upper, HEADER), *ROWS, [""] * 17], ";", "\r\n\r\n")
            },
            {},
        ),
        ({"a.tsv": lines([["", *range(16), "Class"], *([n, *FLAT[n], Y[n]] for n in range(3))], "\t")}, {}),
        (
            {
                "a.csv": lines(
                    [HEADER, *([r[0], *(f"{v / 255:.4f}".replace(".", ",") for v in r[1:])] for r in ROWS)], ";"
                )
            },
            {},
        ),
        ({"a.csv": lines([[f'"{cell}"' for cell in [*row, ""]] for row in [HEADER, *ROWS]])}, {}),
        ({"a.csv": lines([range(17), *ROWS])}, {"column": "first"}),
        (
            {"a.txt": "My digits\n" + lines([f"{v:.18e}" for v in [*r[1:], r[0]]] for r in ROWS).replace(",", " ")},
            {"column": "last"},
        ),
        ({"a.data": lines(FLAT[n] + HOT[n] for n in range(3))}, {"column": "last", "one_hot": 3}),
        ({"a.csv": lines([row[n] for n in BY_NAME] for row in [HEADER, *ROWS])}, {}),
        ({"a.csv": lines([["Note", *HEADER, "batch2"], *(["ok", *row, 5] for row in ROWS)])}, {}),
        ({"a.csv": lines([["label", *(f"{n % 4}_{n // 4}" for n in range(16))], *ROWS])}, {}),
        ({"images.csv": lines(FLAT), "labels.csv": "2\n0\n\n1"}, {}),
        ({"images.csv": lines(FLAT), "labels.csv": '"2",\n0,\n1,,'}, {}),
        ({"images.csv": lines(FLAT), "labels.csv": "id,y\n0,2\n1,0\n2,1"}, {}),
        ({"images.csv": lines(FLAT), "labels.csv": lines([range(3), *HOT])}, {}),
        ({"images.csv": lines(FLAT), "labels.csv": "Title\nId;Label\n0;2\n1;0\n2;1"}, {}),
        ({"images.csv": lines(FLAT), "labels.csv": "One-hot\n" + lines(HOT, "   ")}, {}),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, members, labels):
    assembly = read(tmp_path, members, format="pixel-table", labels=labels)
    assert np.array_equal([pixels(sample) for sample in assembly.kept], X)
    assert [sample.label for sample in assembly.kept] == ["2", "0", "1"] and not assembly.rejected


@pytest.mark.parametrize("labels", [["NA", "0", '"'], ["\\,", "y", "007"], ["|", "a|b", "-"]])
def test_labels_stay_the_text_they_are(tmp_path, labels):
    apart = {"images.csv": lines(FLAT), "labels.csv": "\n".join(labels)}
    inline = {"a.csv": lines([HEADER, *([labels[n], *FLAT[n]] for n in range(3))], ";")}
    for members in (apart, inline):
        assert [sample.label for sample in read(tmp_path, members, format="pixel-table").kept] == labels


def test_a_first_sample_whose_label_is_a_usual_heading_is_not_the_header(tmp_path):
    table = lines([HEADER, ["digit", *[0] * 16], ["letter", *FLAT[1]]])
    assert [s.label for s in read(tmp_path, {"a.csv": table}, format="pixel-table").kept] == ["digit", "letter"]


@pytest.mark.parametrize("top", [[HEADER, [5, *[""] * 16]], [HEADER, ["-"] * 17], [[5, *["nan"] * 16]]])
def test_a_bad_first_row_is_a_reject_and_not_the_header(tmp_path, top):
    assembly = read(tmp_path, {"a.csv": lines([*top, *ROWS])}, format="pixel-table", labels={"column": "first"})
    assert (len(assembly.kept), len(assembly.rejected), len(assembly.ignored)) == (3, 1, 0)


def test_a_last_label_is_not_cut_at_an_unquoted_separator(tmp_path):
    table = lines([[*HEADER[1:], "label"], [*FLAT[0], "\\,"], [*FLAT[1], '"\\,"']])
    assembly = read(tmp_path, {"a.csv": table}, format="pixel-table")
    assert [sample.label for sample in assembly.kept] == ["\\,"] and "needs quotes" in assembly.rejected[0].reason


def test_a_bad_line_is_rejected_and_shifts_no_label(tmp_path):
    members = {"images.csv": lines([FLAT[0], FLAT[1][:-1], ["x", *FLAT[1][1:]], FLAT[2]]), "labels.csv": "a\nb\nc\nd"}
    assembly = read(tmp_path, members, format="pixel-table")
    assert [(sample.label, sample.data) for sample in assembly.kept] == [("a", X[0].tobytes()), ("d", X[2].tobytes())]
    assert [sample.reason[:7] for sample in assembly.rejected] == ["line 2:", "line 3:"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.csv": lines(ROWS)}, "column: first"),
        ({"a.csv": "just words"}, "no line near its top"),
        ({"images.csv": lines(ROWS), "labels.csv": "1\n2\n3"}, "17 values"),
        ({"images.csv": lines(FLAT), "labels.csv": "Title\n1\n2\n3"}, "more labels than images"),
        ({"images.csv": lines(FLAT), "labels.csv": "a.png,1\nb.png,2\nc.png,3"}, "several columns"),
        ({"images.csv": lines(FLAT), "labels.csv": ",0\n0,3\n1,4\n2,3"}, "line 2 is neither"),
        ({"images.csv": lines(FLAT), "labels.csv": "id,label\n0,\\,\n1,a\n2,b"}, "line 2 has 3 cells"),
        ({"a.csv": lines([*row, row[0]] for row in [HEADER, *ROWS])}, "two columns"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, members, message):
    with pytest.raises(LakeError, match=message):
        read(tmp_path, members, format="pixel-table")
