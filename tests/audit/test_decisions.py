from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from hasy_lake import LakeError
from hasy_lake.audit.decisions import Decision, DecisionFile
from hasy_lake.lake.targets import Classes, Texts

IDS = ["s/a/1.png", "s/b/1.png", "s/b/2.png", 's/b/"3", x.png']
NAMES = ["=1+1", "drop", "-", '\\,"']
CLASSES = Classes(NAMES)
TEXTS = ["drop", "=1+1", "'tis", "''=", 'a "b", c;', '"open', "two\u2028 \x85lines", "\u200fكتب 12", "1,000.50", "|"]
KEEP, DROP = Decision("keep"), Decision("drop")


@pytest.fixture
def file(tmp_path):
    return DecisionFile(tmp_path / "corrections.csv", {id: row for row, id in enumerate(IDS)}, [0, 1, 2, 3], CLASSES)


@pytest.mark.parametrize("name", NAMES)
def test_any_label_is_read_back_and_none_is_a_formula(file, name):
    file.change(dict.fromkeys(IDS, Decision("relabel", name)))
    decided = file.read()
    assert decided.decisions == dict.fromkeys(range(4), Decision("relabel", name)) and not decided.misfits
    assert ",=" not in file.path.read_text() and ",-" not in file.path.read_text()


def test_a_persons_own_lines_and_notes_stay(file):
    file.path.write_text("Errata of May\nfile;correct_label;note\n2;=1+1;too faint\na/1.png;-;sure\ngone.png;-;\n")
    file.change({IDS[2]: DROP, IDS[1]: KEEP})
    assert file.read().decisions == {0: Decision("relabel", "-"), 1: KEEP, 2: DROP}
    assert file.path.read_text().splitlines() == [
        "Errata of May",
        "file,correct_label,note,given,action",
        "a/1.png,-,sure,,",
        "gone.png,-,,,",
        "s/b/2.png,,too faint,'-,drop",
        "s/b/1.png,,,drop,keep",
    ]
    file.change({IDS[0]: None})
    assert file.read().decisions == {1: KEEP, 2: DROP}


def test_the_lines_that_a_build_would_refuse_are_named(file):
    lines = ["id,given,action", "gone,,drop", "1.png,,drop", "s/a/1.png,drop,keep", "2,,keep", "b/2,,drop"]
    file.path.write_text("\n".join(lines))
    assert (file.read().decisions, file.read().misfits) == ({2: KEEP}, [2, 3, 4, 6])


def test_a_kept_label_outlasts_the_model_that_gave_it(file):
    file.change({IDS[2]: KEEP})
    raw = SimpleNamespace(manifest=SimpleNamespace(part=lambda _: []), summary=SimpleNamespace(labelled_by="a model"))
    labelled_anew = DecisionFile(file.path, file.positions, [0, 0, 0, 0], CLASSES, {"s": raw})
    assert labelled_anew.read().decisions == {2: Decision("relabel", "-")}


def test_a_file_that_cannot_be_read_is_not_replaced(file):
    file.path.write_text(typed := "id,action\ns/a/1.png,perhaps\n")
    with pytest.raises(LakeError, match="line 2"):
        file.change({IDS[1]: DROP})
    assert file.path.read_text() == typed


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    positions = {f"s/{row}": row for row in range(24)}
    file = DecisionFile(tmp_path / "corrections.csv", positions, [0] * 24, CLASSES)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda id: file.change({id: DROP}), positions))
    assert file.read().decisions == dict.fromkeys(range(24), DROP)


@pytest.fixture
def texts(tmp_path):
    given = [*TEXTS, "one\ntwo"]
    return DecisionFile(tmp_path / "corrections.csv", {f"s/{row}": row for row in range(len(given))}, given, Texts())


def test_any_text_is_read_back_after_each_further_decision_and_none_is_a_formula(texts):
    decisions = {row: Decision("relabel", text) for row, text in enumerate([*reversed(TEXTS), "one\n2"])}
    for row, decision in decisions.items():
        texts.change({f"s/{row}": decision})
    assert (texts.read().decisions, texts.read().misfits) == (decisions, [])
    assert ",=" not in texts.path.read_text()


def test_a_persons_own_texts_and_notes_stay(texts):
    texts.path.write_text('\ufeffErrata\r\n\r\nID;Text;note\r\n0;"a; ""b""";"so\nit is"\r\n;;\r\n1;c\r\n', newline="")
    texts.change({"s/2": Decision("relabel", " e\u0301 ")})
    assert texts.path.read_text() == (
        'Errata\n\nID,Text,note,given,action\n0,"a; ""b""","so\nit is",,\n1,c,,,\ns/2,\u00e9,,\'\'tis,relabel\n'
    )
    assert [each.label for each in texts.read().decisions.values()] == ['a; "b"', "c", "\u00e9"]


@pytest.mark.parametrize(("text", "cause"), [(" ", "is empty"), ("a\nb", "spans lines"), ("a\rb", "spans lines")])
def test_a_text_that_a_build_would_refuse_is_not_written(texts, text, cause):
    with pytest.raises(LakeError, match=cause):
        texts.change({"s/0": KEEP, "s/1": Decision("relabel", text)})
    assert not texts.path.exists()
