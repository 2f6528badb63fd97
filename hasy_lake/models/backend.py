"""Keras, imported quietly and with the environment variables that must be set before it starts."""

import logging
import os
import platform
from importlib.util import find_spec
from pathlib import Path

from hasy_lake.errors import LakeError

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
if platform.machine() == "x86_64":
    # TensorFlow turns oneDNN on only where there is AVX-512, but it also trains about twice as fast with AVX2.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
_BACKEND = os.environ.setdefault("KERAS_BACKEND", "tensorflow")
# JAX and cuBLAS can be asked for deterministic operations only before they start.
if _BACKEND == "jax":
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_deterministic_ops=true")
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")

if find_spec("keras") is None or find_spec(_BACKEND) is None:
    raise LakeError(
        f"a network needs Keras and {_BACKEND}, and one of them is not installed",
        "Run `pip install 'PATH_TO_THE_CLONE[tensorflow]'` (`[cuda]` for a GPU), or set KERAS_BACKEND.",
    )

# TensorFlow's C++ writes notices straight to the terminal as it loads, whatever the level set above.
with Path(os.devnull).open("w") as _nowhere:
    _terminal = os.dup(2)
    os.dup2(_nowhere.fileno(), 2)
    try:
        import keras
    finally:
        os.dup2(_terminal, 2)
        os.close(_terminal)

__all__ = ["keras"]

logging.getLogger("tensorflow").setLevel(logging.ERROR)
