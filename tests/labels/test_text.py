import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasy_lake.errors import LakeError
from hasy_lake.labels import text


def rows(content):
    data = content.encode() if isinstance(content, str) else content
    return [cells for _, cells in text.rows(io.BytesIO(data), {"file": ["file_name"], "label": ["label"]})]


@pytest.mark.parametrize(
    "content",
    [
        "file_name,label\na,NA\nb,0\n",
        "\ufeffFile Name;LABEL\r\na;NA\r\n\r\n;\r\nb;0\r\n",
        "My labels, 2024\n\nlabel\tnote\tfilename\nNA\t\ta\n0\tok\tb",
        'sep=;\n"file_name";"label"\n"a";"NA"\n"b";"0"\n',
        "file_name, label,,\ra, NA,,\rb, 0,,\r",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(content):
    assert rows(content) == [["a", "NA"], ["b", "0"]]


def test_a_bare_quote_is_a_label_and_swallows_no_row():
    assert rows('file_name,label\na,"\nb,\\"\n"c","\nd,"\\,"\n') == [["a", '"'], ["b", '\\"'], ["c", '"'], ["d", "\\,"]]


@given(st.lists(st.text("aN0\\,;\"'|#é", min_size=1, max_size=4), max_size=6), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_wrote_reads_back(labels, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["file_name", "label"], *(["a", label] for label in labels)])
    assert rows(file.getvalue()) == [["a", label] for label in labels]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file_name,label\na,\\,\n", "line 2 has 3 cells"),
        ("file_name,label,Label\na,1,2", "two columns"),
        ("a,1\nb,2", "no header"),
        ("file_name,label\né,1".encode("latin-1"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(content, message):
    with pytest.raises(LakeError, match=message):
        rows(content)
