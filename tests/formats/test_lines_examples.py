"""Each source in docs/lines.md, on files of the shape that it describes."""

import re
from pathlib import Path

import numpy as np
import pytest

from hasy_lake.yamltext import parse_yaml
from tests.support.examining import examine
from tests.support.files import encoded, inkml
from tests.support.lines import line_files, page_files, written

PAGE = (Path(__file__).parents[2] / "docs/lines.md").read_text()
BLOCKS = [parse_yaml(block.encode()) for block in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)]
EXAMPLES = {
    name: source for block in BLOCKS for name, source in block.get("sources", block).items() if "format" in source
}

TEXT = "a line, of text"
IMAGE = encoded(written(TEXT))
ALTO, IN_PAGE = (page_files({"p": [TEXT]}, "x", format) for format in ("alto", "page-xml"))
FILES = {
    "letters": ALTO,
    "library": {"ALTO/p.xml": ALTO["x/p.xml"], "MASTER/p.png": ALTO["x/p.png"], "THUMBS/p.png": IMAGE},
    "checked": {"p.png": IN_PAGE["x/p.png"], "final/p.xml": IN_PAGE["x/p.xml"], "draft/p.xml": IN_PAGE["x/p.xml"]},
    "hands": page_files({"ann/1850_1": [TEXT]}),
    "pairs": line_files([TEXT]),
    "listed": {"a.png": IMAGE, "metadata.csv": f'file_name,text\na.png,"{TEXT}"\n'},
    "named": line_files({"p1_l2": TEXT}),
    "iam": {"a01/a01-000u-00.png": IMAGE, "lines.txt": f"a01-000u-00 ok 1 2 3 4 5 6 {TEXT.replace(' ', '|')}\n"},
    "math": {"a.inkml": inkml(["0 0, 90 30"], truth=TEXT)},
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_the_line_that_was_written(tmp_path, name):
    outcome = examine(tmp_path, FILES[name], **EXAMPLES[name] | {"path": "a", "ink": None})
    assert not outcome.said
    [(text, light)] = outcome.samples
    assert text == TEXT and (name == "math" or np.array_equal(~light, written(TEXT)))
