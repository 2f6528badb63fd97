import ast
import io
import shutil
import tokenize
from pathlib import Path

import pytest

import hasy_lake
from hasy_lake.formats import NAMES
from hasy_lake.pipeline import code
from hasy_lake.steps import STEPS
from hasy_lake.steps.train import Train

PACKAGE = Path(hasy_lake.__file__).parent
PUBLISH = {"publish hasy", "publish mnist-mix", "publish wide"}


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Append text to a file in a copy of the package, from which code digests are then taken."""

    def forget():
        for cached in (code._follow, code._read, code._locate):
            cached.cache_clear()

    def append(file, text):
        with (package / file).open("a") as changed:
            changed.write(text)
        forget()

    package = shutil.copytree(PACKAGE, tmp_path / "hasy_lake", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code, "files", lambda _: package)
    yield append
    forget()


@pytest.mark.parametrize(
    ("file", "stale"),
    [
        ("formats/idx.py", {"ingest mnist"}),
        ("imaging/sheets/grid.py", set()),
        ("maps/embedding.py", set()),
        ("cli/building.py", set()),
        ("engine/tasks.py", set()),
        ("pipeline/source_files.py", {f"ingest {name}" for name in ("hasy", "mnist", "ardis", "thai", "wide")}),
        ("steps/split/rules.py", {"split hasy", "split mnist-mix", "split wide"}),
        ("hub/card.md.jinja", PUBLISH),
    ],
)
def test_changed_code_makes_exactly_its_own_steps_stale(built, edit, file, stale):
    edit(file, "CHANGED = 1\n")
    assert {step for step, cause in built.stale().items() if "its code has changed" in cause} == stale


def test_a_comment_or_a_docstring_makes_nothing_stale(edit):
    before = code.code_of("hasy_lake.steps.train")
    edit("training/fitting.py", '\n\n# A remark.\n"""Another."""\n')
    assert code.code_of("hasy_lake.steps.train") == before
    edit("training/fitting.py", 'TEXT = "# no remark"\n')
    assert code.code_of("hasy_lake.steps.train") != before


def test_a_training_does_not_depend_on_how_sources_are_read_or_fetched(edit):
    before = code.code_of("hasy_lake.steps.train")
    for file in [
        *PACKAGE.glob("formats/**/*.py"),
        *PACKAGE.glob("archives/*.py"),
        *PACKAGE.glob("steps/fetch/*.py"),
        PACKAGE / "releases/remote.py",
    ]:
        edit(file.relative_to(PACKAGE), "CHANGED = 1\n")
    assert code.code_of("hasy_lake.steps.train") == before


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


@pytest.mark.parametrize("backend", ["tensorflow", "jax"])
def test_a_training_depends_on_its_backend_and_on_no_library_that_only_carries_bytes(monkeypatch, backend):
    monkeypatch.setenv("KERAS_BACKEND", backend)
    libraries = code.code_of("hasy_lake.steps.train", only=Train.libraries)[1]
    assert set(libraries) == {"keras", backend, "numpy", "scipy", "scikit-learn", "opencv-python-headless"}


def test_every_library_of_every_step_has_a_version():
    formats = [f"hasy_lake.formats.{name.replace('-', '_')}" for name in NAMES]
    libraries = code.code_of(*(step.partition(":")[0] for step in STEPS), *formats)[1]
    assert [name for name, version in libraries.items() if version is None] == []


def test_the_quick_scan_finds_every_import_that_python_does():
    for file in PACKAGE.rglob("*.py"):
        nodes = ast.walk(ast.parse(text := file.read_text()))
        expected = []
        for node in nodes:
            if isinstance(node, ast.Import):
                expected += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                children = (f"{node.module}.{alias.name}" for alias in node.names)
                expected += [child if code._locate(child) else node.module for child in children]
        assert sorted(code._imports(code.without_prose(text))) == sorted(expected), file


def test_removing_prose_keeps_every_other_token_that_python_reads():
    def tokens(text):
        layout = (tokenize.NL, tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)
        return [token for token in tokenize.generate_tokens(io.StringIO(text).readline) if token.type not in layout]

    for file in PACKAGE.rglob("*.py"):
        text = file.read_text()
        statements = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Expr))
        docstrings = {node.lineno for node in statements if isinstance(getattr(node.value, "value", None), str)}
        meant = [t.string for t in tokens(text) if t.type != tokenize.COMMENT and t.start[0] not in docstrings]
        assert [token.string for token in tokens(code.without_prose(text))] == meant, file
