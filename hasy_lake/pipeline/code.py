"""A step's code and libraries, found by following the imports of its module."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from hasy_lake.lake.manifest import digest, sha256

# These decide where work runs, or reach a step as the values of its settings. None decides a byte of a result.
_PLUMBING = re.compile(
    r"hasy_lake\.(engine|pipeline|params|conditions|yamltext|storage|errors|catalog\.(entries|resolve)|lake\.layout)\b"
)
_ENGINES = {"pyspark", "tensorflow", "jax", "torch"}
_DISTRIBUTIONS = {
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "fontTools": "fonttools",
    "ruamel": "ruamel.yaml",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "unrar": "unrar2-cffi",
}
# Parsing every module whole would take most of the time of a build that has nothing to do.
_IMPORT = re.compile(
    r"^ *(from [\w.]+ import (?:\([^)]*\)|[\w, ]+)|import [\w.]+(?: as \w+)?) *(?:#.*)?$", re.MULTILINE
)


@cache
def code_of(*roots: str) -> tuple[str, dict[str, str | None]]:
    """One digest of the modules' sources, which is the same wherever they are installed, and each library's version."""
    sources, libraries, waiting = {}, set(), list(roots)
    while waiting:
        if (module := waiting.pop()) in sources or _PLUMBING.match(module):
            continue
        sources[module], imported = _read(module)
        for name in imported:
            if (top := name.partition(".")[0]) == "hasy_lake":
                waiting.append(name)
            elif top not in sys.stdlib_module_names and top not in _ENGINES:
                libraries.add(_DISTRIBUTIONS.get(top, top))
    return digest(sorted(sources.items())), {library: _version(library) for library in sorted(libraries)}


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """The digest of a module with the templates and data files that it names, and what it imports."""
    if (found := _locate(module)) is None:  # A step from outside the package.
        found = (file := Path(sys.modules[module].__file__ or "")).parent, file
    text = found[1].read_text(encoding="utf-8")
    data = [found[0] / name for name in re.findall(r'"([\w.]+\.(?:jinja|yaml|csv))"', text)]
    return digest([text, *(sha256(file.read_bytes()) for file in data if file.is_file())]), list(_imports(text))


def _imports(text: str) -> Iterator[str]:
    for statement in ast.parse("\n".join(_IMPORT.findall(text))).body:
        if isinstance(statement, ast.Import):
            yield statement.names[0].name
        elif isinstance(statement, ast.ImportFrom) and (parent := statement.module):
            yield from (child if _locate(child := f"{parent}.{name.name}") else parent for name in statement.names)


@cache
def _locate(module: str) -> tuple[Traversable, Traversable] | None:
    """The folder and the file of one of this package's modules, without importing it."""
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
