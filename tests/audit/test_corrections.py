import pytest

from hasy_lake.audit.corrections import DROP, Corrections, read_for
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError
from hasy_lake.lake.targets import Texts
from hasy_lake.storage import Location
from tests.support.files import class_folders, put
from tests.support.running import own, steps_run


def suggestions(folder, text):
    listed = CorrectionsFile(Location(str(put(folder, {"fix.csv": text}) / "fix.csv")), "Ann", True)
    return Corrections.read(listed, ["x", "y"]).apply(["a/0.png", "a/1.png"], [0, 0])[0]


def test_a_file_may_hold_only_ids_and_actions(tmp_path):
    assert suggestions(tmp_path, "ID;Action\n0;Keep\n1;drop") == [None, DROP]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,action,sugested\n0,,y", "no column is headed `suggested`"),
        ("id,action\n0,relabel", "no column is headed `suggested`"),
        ("id,suggested,action\n0,,relabel", "suggests no label"),
        ("id,note\n0,fine", "`suggested` or `action`"),
    ],
)
def test_a_line_that_needs_a_suggestion_and_has_none_is_refused(tmp_path, text, cause):
    with pytest.raises(LakeError, match=cause):
        suggestions(tmp_path, text)


def test_lines_with_no_suggestion_are_named_by_every_build(bench):
    put(bench.folder / "a", class_folders({"x": 4, "y": 4}))
    put(bench.folder, {"fix.csv": "id,suggested,note\nx/0,,looks fine\nx/1,y,\nx/2,drop,\ny/0,,"})
    listed = {"path": "fix.csv", "credit": "Ann"}
    datasets = {
        "mine": {"sources": "a", "corrections": listed},
        "fixed": {"from": "mine", "corrections": listed | {"apply": True}},
    }
    first, again = bench.configure({"a": own("a")}, datasets).build(), bench.build()
    assert not steps_run(again) and len(bench.rows("fixed")) == 5
    for output in (first, again):
        assert output.count("no suggestion and no action on lines 2, 5.") == 2 and "drops its row" in output

    put(bench.folder, {"fix.csv": "id,action,note\nx/0,keep,looks fine\ny/0,drop,"})
    assert "no suggestion" not in bench.build() and len(bench.rows("fixed")) == 7


def corrected_texts(tmp_path, content):
    (tmp_path / "texts.csv").write_bytes(content.encode())
    corrections = read_for(CorrectionsFile(Location(str(tmp_path / "texts.csv")), "Ann", True), Texts())
    suggested, _ = corrections.apply(["a/0.png", "a/1.png"], ["one\n\ntwo", "'=x"])
    return [None if number is None else corrections.value_of(number) for number in suggested]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id,text\r\n0,"a, ""b"""\r\n\r\n1,NA\r\n', ['a, "b"', "NA"]),
        ("\ufeffMy list\nID;Suggested\n0;1.0\n1; cafe\u0301, 'tis \n", ["1.0", "caf\u00e9, 'tis"]),
        ("id\ttext\tsuggested\n1\t''=x\t'-y\n", [None, "-y"]),
        ("id,given,suggested\n1,'=x,5\" nail\n", [None, '5" nail']),
        ('id,given,suggested\n0,"one\n\ntwo","one\ntwo"\n', ["one\ntwo", None]),
    ],
)
def test_a_corrected_text_is_read_as_it_stands(tmp_path, content, expected):
    assert corrected_texts(tmp_path, content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,suggested\n0,a\n1,well, then\n", "line 3 has 3 cells"),
        ("id,suggested\n0,well,\n", "line 2 has 3 cells"),
        ('id,suggested\n0,"No" he said\n', "quotes on line 2"),
        ('id,suggested\n0,"open\n1,shut"\n', "line 2 suggests spans lines"),
        ("id,suggested\n0,drop\n", "may be the text or an order"),
        ("id,given,suggested\n1,other,new\n", "says that `a/1.png` is `other`"),
    ],
)
def test_a_corrected_text_that_could_be_misread_is_refused(tmp_path, content, cause):
    with pytest.raises(LakeError, match=cause):
        corrected_texts(tmp_path, content)
