import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hasy_lake.errors import LakeError
from tests.support.files import cdb
from tests.support.reading import pixels, read

IMAGE = np.array([[255, 0, 0], [0, 255, 255]], np.uint8)


@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9))), st.booleans(), st.booleans())
def test_any_image_reads_back(tmp_path_factory, mask, gray, fixed):
    image = mask.astype(np.uint8) * 255
    [sample] = read(tmp_path_factory.mktemp("cdb"), {"a.cdb": cdb([image], [7], gray, fixed)}, format="cdb").kept
    assert np.array_equal(pixels(sample), image) and sample.label == "7"


def test_runs_that_do_not_fill_the_image_are_a_reject(tmp_path):
    data = cdb([IMAGE, IMAGE], [1, 2])[:-1] + b"\x09"
    assembly = read(tmp_path, {"a.cdb": data}, format="cdb")
    assert (len(assembly.kept), assembly.rejected[0].origin) == (1, "a.cdb#1")


@pytest.mark.parametrize(("change", "message"), [(lambda d: d[:-1], "truncated"), (lambda d: d + b"\0", "holds more")])
def test_a_length_that_disagrees_with_the_header_is_refused(tmp_path, change, message):
    with pytest.raises(LakeError, match=message):
        read(tmp_path, {"a.cdb": change(cdb([IMAGE], [1]))}, format="cdb")
