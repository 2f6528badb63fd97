import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasy_lake.formats.inkml.traces import Channels
from hasy_lake.imaging.gray import BadSample
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.imaging.strokes import parse
from hasy_lake.records.encoded import Encoded
from tests.support.files import inkml
from tests.support.reading import read

LINE = [[[0, 0], [10, 20], [30, 30]]]
TRUTH = '<annotation type="truth">x</annotation>'


def ink(body):
    return f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'


def trace_format(*names, id="f"):
    return f'<traceFormat xml:id="{id}">' + "".join(f'<channel name="{name}"/>' for name in names) + "</traceFormat>"


def group(*parts):
    return f"<traceGroup>{TRUTH}{''.join(parts)}</traceGroup>"


def samples(folder, text, **settings):
    return read(folder, {"a.inkml": text}, format="inkml", ink="dark", **settings)


def points(sample, columns=2):
    return [stroke[:, :columns].tolist() for stroke in parse(sample.data).strokes]


@pytest.mark.parametrize(
    "text",
    [
        inkml(["0 0, 10 20, 30 30"], [("x", [0])]),
        inkml(["0 0 5,\r\n10 20 6,\r\n30 30 7,"], truth="x"),
        inkml(["0 0, 10 20, 30 30"], head=trace_format("X", "Y", "F"), label=" x "),
        inkml(["9 0 0, 9 20 10, 9 30 30"], head=trace_format("F", "Y", "X"), truth="x"),
        inkml(["0 0,'10'20,\"10\"-10"], truth="x"),
        inkml(["0 0, '#A '20, !30 10"], truth="x"),
        inkml(["0 0, 10 20, 30 30"], truth="x").replace(' xmlns="http://www.w3.org/2003/InkML"', ""),
        inkml(["0 0, 10 20, 30 30"], truth="x").encode("utf-16"),
        ink(f'{TRUTH}<trace xml:id="t">0 0, 10 20, 30 30</trace><traceView traceDataRef="#t"/>'),
        ink(
            f'<definitions><context xml:id="c">{trace_format("Y", "X")}</context></definitions>'
            f'<context contextRef="#c"><inkSource/></context>{TRUTH}<trace>0 0, 20 10, 30 30</trace>'
        ),
        ink(group("<trace>0 0, 10 20, 30 30</trace>", '<trace type="penUp">7 7, 8 8</trace>')),
        ink(group('<trace xml:id="a">0 0, 10 20</trace><trace continuation="end" priorRef="#a">30 30</trace>')),
        ink(
            '<trace xml:id="t">5 5, 0 0, 10 20, 30 30, 6 6</trace>'
            + group('<traceView traceDataRef="#t" from="2" to="4"/>')
        ),
        ink(
            '<traceGroup xml:id="g"><trace>1 1</trace><trace>2 2, 0 0, 10 20, 30 30</trace></traceGroup>'.replace(
                "<trace>1 1</trace>", "<traceGroup/>"
            )
            + group('<traceView traceDataRef="#g" from="2:2"/>')
        ),
        ink(
            f'<definitions><context xml:id="c"><inkSource>{trace_format("Y", "X")}</inkSource></context>'
            f'<trace>8 8</trace></definitions>{TRUTH}<trace contextRef="#c">0 0, 20 10, 30 30</trace>'
        ),
        ink(
            f'<definitions>{trace_format("Y", "X")}</definitions><context traceFormatRef="#f"/>'
            f"{TRUTH}<trace>0 0, 20 10, 30 30</trace>"
        ),
        ink(
            '<traceFormat><channel name="X"/><channel name="Y" orientation="-ve"/>'
            '<intermittentChannels><channel name="B1"/></intermittentChannels></traceFormat>'
            f"{TRUTH}<trace>0 0 T, 10-20, 30 -30 F</trace>"
        ),
    ],
)
def test_every_way_to_write_one_line_reads_alike(tmp_path, text):
    assembly = samples(tmp_path, text)
    assert [(sample.label, points(sample)) for sample in assembly.kept] == [("x", LINE)] and not assembly.rejected


@given(st.lists(st.tuples(st.integers(-999, 999), st.integers(-999, 999)), min_size=3, max_size=9))
def test_differences_add_up_to_the_points(values):
    steps, bends = np.diff(values, axis=0), np.diff(values, 2, axis=0)
    text = "{} {},'{}'{},\"{}\"{}".format(*values[0], *steps[0], *bends[0]) + "".join(f",{x} {y}" for x, y in bends[1:])
    assert Channels().read(text)[:, :2].tolist() == list(map(list, values))


@given(st.text("0123456789 ,.-'\"!*?#TFe\n", max_size=30))
def test_any_trace_is_read_or_refused(text):
    try:
        assert Channels().read(text).shape[1] == 4
    except BadSample as error:
        assert "trace" in str(error)


def test_times_and_the_innermost_writer_are_kept(tmp_path):
    text = inkml(["0 0 5, 9 9 8"], [("x", [0])], trace_format("X", "Y", "T"), writer="ann")
    [sample] = samples(
        tmp_path, text.replace("<traceView", '<annotation type="Writer">bob</annotation><traceView')
    ).kept
    assert (points(sample, 3), sample.writer) == ([[[0, 0, 5], [9, 9, 8]]], "bob")


LAUGHS = '<traceGroup xml:id="g0"><trace>0 0</trace></traceGroup>' + "".join(
    f'<traceView xml:id="g{n + 1}">' + f'<traceView traceDataRef="g{n}"/>' * 9 + "</traceView>" for n in range(9)
)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        (inkml(["0 0"], truth="x")[:-3], "not well-formed"),
        ("<svg/>", "not InkML"),
        ('<!DOCTYPE ink [<!ENTITY e SYSTEM "secret.txt">]>' + ink(group("<trace>&e;</trace>")), "entities"),
        (inkml(["0 0"], [("x", [0, 7])]), "the trace `7` is not in the file"),
        (ink(group('<traceView traceDataRef="other.inkml#t"/>')), "not in the file"),
        (inkml([], [("x", [])]), "no trace"),
        (inkml(["0 0, 1 1 2 2, 3 3"], truth="x"), "do not each have the values X Y"),
        (inkml(["0 0 1 1 2 2"], truth="x"), "do not each have the values X Y"),
        (inkml(["0,5 0,5"], truth="x"), "do not each have the values X Y"),
        (inkml(["'1 '1, 2 2"], truth="x"), "starts with differences"),
        (inkml(["0 0, nan 1"], truth="x"), "no number"),
        (inkml(["0 0"], head='<mapping type="affine"/>', truth="x"), "mapping"),
        (inkml(["0 0"]), "no label"),
        (ink(group('<traceView xml:id="v" traceDataRef="#v"/>')), "circle"),
        (ink(f"<definitions>{LAUGHS}</definitions>" + group('<traceView traceDataRef="g9"/>')), "more than"),
        (ink("<a>" * 5000 + "</a>" * 5000), "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_a_reject_with_its_reason(tmp_path, text, reason):
    assembly = samples(tmp_path, text)
    assert [reason in sample.reason for sample in assembly.rejected] == [True] and not assembly.kept


def test_a_bad_symbol_and_one_without_a_label_spoil_no_other(tmp_path):
    text = inkml(["0 0, 9 9", "1 1, 5 5"], [("x", [0]), ("y", [4]), ("", [1])])
    assembly = samples(tmp_path, text)
    assert [s.label for s in assembly.kept] == ["x"] and [s.origin for s in assembly.rejected] == [
        "a.inkml#1",
        "a.inkml#2",
    ]


@pytest.mark.parametrize("unit", [0.001, 1, 700])
@pytest.mark.parametrize("labels", ["x.", "xx.", "xx...xy", "Vx"])
def test_a_letter_fills_its_image_and_a_full_stop_is_a_dot_in_any_unit(tmp_path, unit, labels):
    sizes = {"x": 20, "y": 12, ".": 1.5, "V": 90}
    traces = [f"0 0, {sizes[label] * unit} {sizes[label] * unit}" for label in labels]
    for sample in samples(tmp_path, inkml(traces, [(label, [n]) for n, label in enumerate(labels)])).kept:
        width = Encoded.of(sample).normalized("dark", False, Recipe("resize", 32, "light")).any(axis=0).sum()
        assert width <= 6 if sample.label == "." else width == 32


def test_a_traces_times_start_at_its_offset(tmp_path):
    text = ink(trace_format("X", "Y", "T") + group('<trace timeOffset="500">0 0 0, 9 9 10</trace>'))
    assert points(samples(tmp_path, text).kept[0], 3) == [[[0, 0, 500], [9, 9, 510]]]


def source(channels, id="c", **resolutions):
    stated = "".join(
        f'<channelProperty channel="{name}" name="resolution" value="{value}" units="{units}"/>'
        for name, (value, units) in resolutions.items()
    )
    return (
        f'<context xml:id="{id}"><inkSource><traceFormat>{channels}</traceFormat>'
        f"<channelProperties>{stated}</channelProperties></inkSource></context>"
    )


XY = '<channel name="X"/><channel name="Y"/>'


@pytest.mark.parametrize(
    ("head", "height"),
    [
        (source(XY, X=(300, "1/in"), Y=(400, "1/in")), 400),
        (source(XY, X=(100, "1/cm"), Y=(127, "1/in")), 150),
        (source(XY, X=(0.1, "mm"), Y=(0.2, "mm")), 150),
        (source(XY, X=(0, "1/cm"), Y=(0, "1/cm")), 300),
        (source('<channel name="X" units="mm"/><channel name="Y" units="cm"/>'), 30),
    ],
)
def test_a_square_stays_square_whatever_the_steps_of_x_and_y(tmp_path, head, height):
    [sample] = samples(tmp_path, ink(head + group(f"<trace>0 0, 300 {height}</trace>"))).kept
    assert np.allclose(points(sample), [[[0, 0], [300, 300]]])


def test_traces_of_two_devices_share_one_unit(tmp_path):
    devices = source(XY, "a", X=(10, "1/mm"), Y=(10, "1/mm")) + source(XY, "b", X=(20, "1/mm"), Y=(40, "1/mm"))
    traces = '<trace contextRef="#a">0 0, 10 10</trace><trace contextRef="#b">0 0, 20 40</trace>'
    [sample] = samples(tmp_path, ink(f"<definitions>{devices}</definitions>{group(traces)}")).kept
    assert np.allclose(points(sample), [[[0, 0], [10, 10]]] * 2)


@pytest.mark.parametrize(
    ("resolutions", "reason"),
    [
        ({"X": (3, "1/in")}, "only one of X and Y"),
        ({"X": (3, "1/in"), "Y": (3, "1/dev")}, "Y in `dev`"),
        ({"X": ("fine", "1/in"), "Y": (3, "1/in")}, "not a usable number"),
    ],
)
def test_steps_that_cannot_be_compared_are_a_reject(tmp_path, resolutions, reason):
    [sample] = samples(tmp_path, ink(source(XY, **resolutions) + group("<trace>0 0, 9 9</trace>"))).rejected
    assert reason in sample.reason


@pytest.mark.parametrize(
    "body",
    [
        trace_format("X", "Y", "S") + group("<trace>9 9 F, 0 0 T, 1 1 T, 7 7 F, 2 2 T, 3 3 T, 8 8 F</trace>"),
        trace_format("S", "X", "Y") + group("<trace>1 0 0, 1 1 1, 0 7 7, 1 2 2, 1 3 3</trace><trace>0 5 5</trace>"),
        f'<traceFormat>{XY}<intermittentChannels><channel name="S"/></intermittentChannels></traceFormat>'
        + group("<trace>0 0 T, 1 1, 7 7 F, 8 8, 2 2 T, 3 3</trace>"),
        trace_format("X", "Y", "S")
        + group('<trace xml:id="a">0 0 T, 1 1 T, 7 7 F</trace><trace priorRef="#a">2 2 T, 3 3 T</trace>'),
        trace_format("X", "Y", "S")
        + '<trace xml:id="t">9 9 F, 6 6 T, 0 0 T, 1 1 T, 7 7 F, 2 2 T, 3 3 T</trace>'
        + group('<traceView traceDataRef="#t" from="3"/>'),
    ],
)
def test_a_pen_that_hovers_draws_nothing(tmp_path, body):
    [sample] = samples(tmp_path, ink(body)).kept
    assert points(sample) == [[[0, 0], [1, 1]], [[2, 2], [3, 3]]]


@pytest.mark.parametrize(
    ("attributes", "resolutions", "start"),
    [('units="s"', {}, 0.5), ('units="ms"', {}, 500), ("", {"T": (100, "1/s")}, 50), ('respectTo="#start"', {}, 0)],
)
def test_an_offset_in_milliseconds_is_added_in_the_unit_of_the_times(tmp_path, attributes, resolutions, start):
    head = source(f'{XY}<channel name="T" {attributes}/>', **resolutions)
    [sample] = samples(tmp_path, ink(head + group('<trace timeOffset="500">0 0 0, 9 9 2</trace>'))).kept
    assert points(sample, 3) == [[[0, 0, start], [9, 9, start + 2]]]


def transform(mapping):
    return f"<context><canvasTransform>{mapping}</canvasTransform></context>"


def affine(matrix, *channels):
    binds = "".join(f'<bind {role}="{name}"/>' for role in ("source", "target") for name in channels)
    return f'<mapping xml:id="m" type="affine">{binds}<affine>{matrix}</affine></mapping>'


@pytest.mark.parametrize(
    ("head", "is_read"),
    [
        (f'<traceFormat>{XY}<channel name="F">{affine("2 0")}</channel></traceFormat>', True),
        (transform(affine("2 0", "F")), True),
        (transform(affine("1 0 0 0, 0 1 0 0, 0 0 2 0")), True),
        (transform(f'<mapping type="product"><mapping type="identity"/>{affine("1 0", "Y")}</mapping>'), True),
        (f"<definitions>{affine('2 0', 'X')}</definitions>", True),
        (f"<definitions>{affine('2 0', 'X')}</definitions>" + transform('<mapping mappingRef="#m"/>'), False),
        (f'<traceFormat><channel name="X">{affine("2 0")}</channel><channel name="Y"/></traceFormat>', False),
        (transform(affine("0 1 0, 1 0 0")), False),
        (transform(f'<mapping type="product">{affine("2 0", "F")}{affine("-1 0", "Y")}</mapping>'), False),
    ],
)
def test_only_a_mapping_that_may_change_x_or_y_is_a_reject(tmp_path, head, is_read):
    assembly = samples(tmp_path, ink(head + group("<trace>0 0, 10 20, 30 30</trace>")))
    assert [points(sample) for sample in assembly.kept] == ([LINE] if is_read else [])
    assert all("`mapping`" in sample.reason for sample in assembly.rejected)


def expressions(folder, files, **settings):
    return read(folder, files, format="inkml", ink="dark", unit="expression", **settings)


def test_an_expression_is_all_the_ink_of_its_file_with_the_files_own_text(tmp_path):
    traces = ["0 0, 0 9", "5 5, 9 5", "20 0, 20 9"]
    files = {
        # One trace is in no symbol, and one symbol names a trace that is not there.
        "train/a.inkml": inkml(traces, [("1", [0]), ("-", [7])], truth=" $1 - 1$ ", writer="w1"),
        "test/b.inkml": inkml(traces, label="{1}-1", normalizedLabel="1-1"),
        "test/c.inkml": inkml(traces, [("1", [0])]),
    }
    result = expressions(tmp_path, files)
    assert [(s.name, s.text, s.label, s.split, s.writer, parse(s.data).lengths) for s in result.kept] == [
        ("test/b", "1-1", None, "test", None, [2, 2, 2]),
        ("train/a", "$1 - 1$", None, "train", "w1", [2, 2, 2]),
    ]
    assert [(sample.origin, sample.reason) for sample in result.rejected] == [("test/c.inkml", "it has no text")]


def test_an_expression_shows_the_traces_that_are_defined_apart(tmp_path):
    defined = '<definitions><trace id="d">0 0, 1 1, 2 2</trace></definitions><traceView traceDataRef="d"/>'
    [sample] = expressions(tmp_path, {"a.inkml": inkml(["5 5, 9 5"], head=defined, truth="x")}).kept
    assert parse(sample.data).lengths == [3, 2]
