"""Keras, and the device that it runs on."""

import logging
import os
import platform
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from hasy_lake.errors import LakeError

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
if platform.machine() == "x86_64":
    # TensorFlow turns oneDNN on only beside AVX-512, but with AVX2 too it trains about twice as fast.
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

__all__ = ["Device", "find_device", "keras"]

log = logging.getLogger(__name__)
logging.getLogger("tensorflow").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Device:
    name: str
    backend: str
    policy: str


def find_device() -> Device:
    backend = keras.backend.backend()
    if gpu := _gpu_name(backend):
        _ask_for_determinism(backend)
        return Device(gpu, backend, "mixed_float16")
    if backend == "tensorflow" and _has_cuda_extra():
        log.warning("The `cuda` extra is installed, but TensorFlow finds no GPU. Check the driver with `nvidia-smi`.")
    # Without instructions of its own for it, bfloat16 is far slower than float32.
    info = Path("/proc/cpuinfo")
    has_bfloat16 = backend == "tensorflow" and info.exists() and "avx512_bf16" in info.read_text()
    return Device(
        f"{os.cpu_count()} {platform.machine()} cores", backend, "mixed_bfloat16" if has_bfloat16 else "float32"
    )


def _has_cuda_extra() -> bool:
    return find_spec("nvidia") is not None and find_spec("nvidia.cudnn") is not None


def _ask_for_determinism(backend: str) -> None:
    if backend == "tensorflow":
        import tensorflow as tf

        tf.config.experimental.enable_op_determinism()
    elif backend == "torch":
        import torch

        torch.use_deterministic_algorithms(True, warn_only=True)


def _gpu_name(backend: str) -> str | None:
    if backend == "tensorflow":
        import tensorflow as tf

        gpus = tf.config.list_physical_devices("GPU")
        return tf.config.experimental.get_device_details(gpus[0]).get("device_name", "GPU") if gpus else None
    if backend == "jax":
        import jax

        return jax.devices()[0].device_kind if jax.default_backend() == "gpu" else None
    if backend == "torch":
        import torch

        return torch.cuda.get_device_name() if torch.cuda.is_available() else None
    return None
