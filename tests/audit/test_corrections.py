import pytest

from hasy_lake.audit.corrections import DROP, Corrections
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError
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
