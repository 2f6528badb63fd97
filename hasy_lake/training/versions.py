"""The versions of the software that makes a model."""

import platform
from contextlib import suppress
from importlib import metadata

_ALWAYS = ("hasy-lake", "numpy", "scipy", "scikit-learn", "opencv-python-headless")


def installed(*distributions: str) -> dict[str, str]:
    """Return the version of each of these distributions, leaving out any that is not installed."""
    found = {}
    for name in distributions:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def of_training(backend: str) -> dict[str, str]:
    """Return the versions of Python and of the libraries that bear on a training with this backend."""
    keras = () if backend == "scikit-learn" else ("keras", backend)
    return {"python": platform.python_version()} | installed(*_ALWAYS, *keras)
