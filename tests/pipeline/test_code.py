import ast
import shutil
import sys
from pathlib import Path

import pytest

import hasy_lake
from hasy_lake.pipeline import code
from hasy_lake.steps import STEPS
from tests.support.running import shell

PACKAGE = Path(hasy_lake.__file__).parent


@pytest.mark.parametrize(
    ("file", "stale"),
    [
        ("formats/idx.py", {"ingest mnist"}),
        ("imaging/sheets/grid.py", set()),
        ("maps/layout.py", set()),
        ("cli/building.py", set()),
        ("engine/tasks.py", set()),
        ("steps/split/rules.py", {"split hasy", "split mnist-mix", "split wide"}),
        ("hub/card.md.jinja", {"publish hasy", "publish mnist-mix", "publish wide"}),
    ],
)
def test_changed_code_makes_exactly_its_own_steps_stale(built, tmp_path, file, stale):
    with (shutil.copytree(PACKAGE, tmp_path / "hasy_lake") / file).open("a") as changed:
        changed.write("# Changed.\n")
    command = [sys.executable, "-c", "from hasy_lake.cli.main import app; app()", "status"]
    lines = shell(tmp_path, *command, "--params", built.folder / "params.yaml").splitlines()
    assert {" ".join(line.split()[:2]) for line in lines if "its code has changed" in line} == stale


@pytest.mark.parametrize(
    ("module", "used", "unused"),
    [
        ("formats.arrays", "scipy", "pypdfium2"),
        ("formats.sheets", "pypdfium2", "keras"),
        ("steps.embed", "scikit-image", "pyspark"),
        ("steps.split", "pyarrow", "scikit-learn"),
    ],
)
def test_libraries_come_from_the_imports(module, used, unused):
    libraries = code.code_of(f"hasy_lake.{module}")[1]
    assert used in libraries and unused not in libraries


def test_every_library_of_every_step_has_a_version():
    formats = [f"hasy_lake.formats.{file.stem}" for file in PACKAGE.glob("formats/[a-z]*.py")]
    libraries = code.code_of(*(step.partition(":")[0] for step in STEPS), *formats)[1]
    assert [name for name, version in libraries.items() if version is None] == []


def test_the_quick_scan_finds_every_import_that_python_does():
    for file in PACKAGE.rglob("*.py"):
        nodes = ast.walk(ast.parse(text := file.read_text()))
        assert len(code._IMPORT.findall(text)) == sum(isinstance(n, ast.Import | ast.ImportFrom) for n in nodes), file
