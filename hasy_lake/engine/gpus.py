"""Tasks that train: each gets a GPU of its own, where the executors have them."""

import multiprocessing
import os
import pickle
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import cloudpickle
from pyspark import TaskContext
from pyspark.resource import ResourceProfile, ResourceProfileBuilder, TaskResourceRequests
from pyspark.sql import SparkSession

from hasy_lake.engine import tasks
from hasy_lake.engine.tasks import Item, Result

Value = TypeVar("Value")


def for_each(
    spark: SparkSession, items: Sequence[Item], work: Callable[[Item], Result], result: type[Result]
) -> list[Result]:
    """Do as `tasks.for_each` does, and let each task's work use only the GPUs and cores that Spark has given it."""
    return tasks.for_each(spark, items, lambda item: _on_own_share(lambda: work(item)), result, _gpu_each(spark))


def _gpu_each(spark: SparkSession) -> ResourceProfile | None:
    """Return a request of one GPU for each task, or None if executors have none or tasks get their share already."""
    if not spark.conf.get("spark.executor.resource.gpu.amount", None):
        return None
    if spark.conf.get("spark.task.resource.gpu.amount", None):
        return None
    cores = int(spark.conf.get("spark.task.cpus", None) or 1)
    return ResourceProfileBuilder().require(TaskResourceRequests().cpus(cores).resource("gpu", 1)).build


def _on_own_share(work: Callable[[], Value]) -> Value:
    if (task := TaskContext.get()) is None:  # This Spark Connect server is not Apache Spark.
        return work()
    # TensorFlow would start a thread for each of the machine's cores, in every task.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(task.cpus()))
    if (gpus := task.resources().get("gpu")) is None:
        return work()
    # A process keeps the GPU that it first saw, with its memory, and Spark hands its Python on to later tasks.
    return in_new_process(work, {"CUDA_VISIBLE_DEVICES": ",".join(gpus.addresses)})


def in_new_process(work: Callable[[], Value], environment: Mapping[str, str]) -> Value:
    """Run `work` in a Python that has these further variables, and that ends with the work or with this process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        value: Value = process.submit(_in_child, cloudpickle.dumps(work), dict(environment)).result()
    return value


def _in_child(work: bytes, environment: Mapping[str, str]) -> Any:
    def end_with_parent() -> None:
        """Spark kills a cancelled task's Python, and the training must not go on holding its GPU."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    os.environ.update(environment)
    return pickle.loads(work)()  # It is the task's own function, as Spark sent it.
