"""A step's code and libraries, found by following the imports of its module."""

import os
import re
import sys
from collections.abc import Collection, Iterator
from functools import cache
from importlib import metadata
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from hasy_lake.lake.manifest import digest, sha256

_PLUMBING = (
    # These modules decide where and when work runs.
    "engine",
    *(f"pipeline.{name}" for name in ("code", "freshness", "graph", "project", "results", "step", "warnings")),
    # These reach a step only as the values of its settings.
    "params",
    "yamltext",
    "catalog.entries",
    "catalog.resolve",
    # These find bytes and carry them, and the bytes have digests of their own.
    "storage",
    "errors",
    "lake.paths",
    "pipeline.files",
    "pipeline.hashing",
    "releases.locate",
    "steps.fetch.download",
)
"""The modules and packages that decide no byte of a result. Any other module counts."""
_NEUTRAL_LIBRARIES = {"pyspark", "unrar", "indexed_bzip2", "platformdirs", "filelock", "joblib", "threadpoolctl"}
"""These libraries run work or unpack files without loss, so every version of them gives the same result."""
_KERAS_BACKENDS = {"tensorflow", "jax", "torch"}
_DISTRIBUTIONS = {
    "cv2": "opencv-python-headless",
    "faiss": "faiss-cpu",
    "PIL": "pillow",
    "fontTools": "fonttools",
    "ruamel": "ruamel.yaml",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
}

# Parsing every module would take most of the time of a build that has nothing to do, and the syntax tree differs
# between versions of Python. So two patterns do the work, and the tests hold them against Python's own parser.
_IMPORT = re.compile(
    r"^ *(from [\w.]+ import (?:\([^)]*\)|[\w, ]+)|import [\w.]+(?: as \w+)?) *(?:#.*)?$", re.MULTILINE
)
_LONG_STRING = r'"""(?:[^"\\]|\\.|"(?!""))*+"""' + r"|'''(?:[^'\\]|\\.|'(?!''))*+'''"
_SHORT_STRING = r'"(?:[^"\\\n]|\\.)*+"' + r"|'(?:[^'\\\n]|\\.)*+'"
_DOCSTRING = rf"\n(?<![(\[{{,]\n) *r?(?:{_LONG_STRING})(?= *(?:#[^\n]*)?\n)"
_COMMENT = r"[\n ] *+#[^\n]*"
_BLANK_LINE = r"\n *+(?=\n)"
_PROSE_OR_STRING = re.compile(f"{_DOCSTRING}|{_COMMENT}|{_BLANK_LINE}|({_LONG_STRING}|{_SHORT_STRING})", re.DOTALL)


def code_of(*roots: str, only: Collection[str] | None = None) -> tuple[str, dict[str, str | None]]:
    """Return one digest of the modules' code, which is the same on any machine, and the version of each library.

    With `only`, no other library counts. Keras always brings its backend with it.
    """
    sources, imported = _follow(roots)
    libraries = imported - _NEUTRAL_LIBRARIES - _KERAS_BACKENDS if only is None else set(only)
    if "keras" in libraries:
        libraries.add(os.environ.get("KERAS_BACKEND", "tensorflow"))
    distributions = sorted(_DISTRIBUTIONS.get(library, library) for library in libraries)
    return digest(sorted(sources.items())), {name: _version(name) for name in distributions}


def without_prose(source: str) -> str:
    """Remove the comments, docstrings and blank lines of Python source, which change nothing that it does."""
    return "".join(filter(None, _PROSE_OR_STRING.split(f"\n{source}\n")))


@cache
def _follow(roots: tuple[str, ...]) -> tuple[dict[str, str], set[str]]:
    """Return the digest of each module that the roots lead to, and the libraries that those import."""
    sources, libraries, waiting = {}, set(), list(roots)
    while waiting:
        module = waiting.pop()
        if module in sources or any(f"{module}.".startswith(f"hasy_lake.{name}.") for name in _PLUMBING):
            continue
        sources[module], imported = _read(module)
        for name in imported:
            if (top := name.partition(".")[0]) == "hasy_lake":
                waiting.append(name)
            elif top not in sys.stdlib_module_names:
                libraries.add(top)
    return sources, libraries


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """Return the digest of a module with the templates and data files that it names, and the modules it imports."""
    if (found := _locate(module)) is None:  # This is a step from outside the package.
        found = (file := Path(sys.modules[module].__file__ or "")).parent, file
    text = without_prose(found[1].read_text(encoding="utf-8"))
    data = [found[0] / name for name in re.findall(r'"([\w.]+\.(?:jinja|yaml|csv))"', text)]
    return digest([text, *(sha256(file.read_bytes()) for file in data if file.is_file())]), list(_imports(text))


def _imports(text: str) -> Iterator[str]:
    # Steps ask for this on several threads, where Python 3.11's `ast.parse` can fail by chance with a SystemError.
    for statement in _IMPORT.findall(text):
        keyword, parent, *words = re.findall(r"[\w.]+", re.sub(r" as \w+", "", statement))
        if keyword == "import":
            yield parent
        else:
            yield from (child if _locate(child := f"{parent}.{name}") else parent for name in words[1:])


@cache
def _locate(module: str) -> tuple[Traversable, Traversable] | None:
    """Find the folder and the file of one of this package's modules, without importing it."""
    top, *steps = module.split(".")
    if top != "hasy_lake":
        return None
    places = [(steps, "__init__.py"), (steps[:-1], f"{module.rpartition('.')[2]}.py")]
    found = ((files(top).joinpath(*folder) if folder else files(top), name) for folder, name in places)
    return next(((folder, folder / name) for folder, name in found if (folder / name).is_file()), None)


@cache
def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
