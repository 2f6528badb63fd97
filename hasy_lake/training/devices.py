"""The GPU or processor that a network is trained on, and the precision that suits it."""

import logging
import os
import platform
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from hasy_lake.models.backend import keras

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Device:
    """The hardware that a network is trained on, and the Keras backend that drives it."""

    name: str
    backend: str
    policy: str
    """The Keras dtype policy to train in, such as `mixed_float16`."""


def find_device() -> Device:
    """Return the device that Keras will use. On a GPU, also switch on deterministic operations."""
    backend = keras.backend.backend()
    if gpu := _gpu_name(backend):
        _ask_for_determinism(backend)
        return Device(gpu, backend, "mixed_float16")
    if backend == "tensorflow" and _has_cuda_extra():
        log.warning("The `cuda` extra is installed, but TensorFlow finds no GPU. Check the driver with `nvidia-smi`.")
    # On a processor that has no bfloat16 instructions, bfloat16 is far slower than float32.
    cpu_info = Path("/proc/cpuinfo")
    has_bfloat16 = backend == "tensorflow" and cpu_info.exists() and "avx512_bf16" in cpu_info.read_text()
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
    """Return the name of the first GPU that the backend finds, or None if it finds none."""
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
