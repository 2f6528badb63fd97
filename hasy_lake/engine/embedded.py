"""The embedded engine: Sail, a Spark Connect server that runs inside this process and needs no Java."""

import atexit
import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from hasy_lake.engine.workers import Workers

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_SETTINGS = {
    "RUST_LOG": "off",
    "MIMALLOC_PURGE_DELAY": "0",  # What one step has freed goes back before the next takes more.
    "GRPC_VERBOSITY": "NONE",
    "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(365 * 24 * 3600),  # A notebook may stand idle.
}


def start_workers() -> None:
    """Start the worker processes, unless they are running already."""
    if Workers.running is None or Workers.running.is_stopped:
        Workers.running = Workers(CORES)
        atexit.register(Workers.running.stop)


@cache
def session() -> "SparkSession":
    """Start Sail and return a session on it. The process keeps this one session for its whole life."""
    for name, value in _SETTINGS.items():
        os.environ.setdefault(name, value)
    from pysail.spark import SparkConnectServer

    with _keeping_signals():
        server = SparkConnectServer(ip="127.0.0.1")
        server.start()
        assert server.listening_address is not None
        spark = remote_session(f"sc://127.0.0.1:{server.listening_address[1]}")
        spark.client.set_retry_policies([])  # Retries are for networks, and would wait ten minutes for a dead server.
        assert spark.version  # Once it has answered, the server has set its handlers.
    atexit.register(server.stop)
    atexit.register(spark.stop)
    return spark


def has_session() -> bool:
    """Whether this process has started the embedded engine."""
    return session.cache_info().currsize > 0


def was_asked_for() -> bool:
    """Whether this process has the embedded engine, or is on its way to it. The workers start before the session."""
    return Workers.running is not None or has_session()


def is_its_session(spark: "SparkSession") -> bool:
    """Whether `spark` is the embedded engine's session."""
    return has_session() and spark is session()


def workers_of(spark: "SparkSession") -> Workers | None:
    """Return the workers if `spark` is the embedded session, or None for any other session in this process."""
    return Workers.running if is_its_session(spark) else None


def remote_session(url: str) -> "SparkSession":
    """Return a session on the Spark Connect server at `url`."""
    from pyspark.sql import SparkSession
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    # gRPC would send even a call to 127.0.0.1 through `https_proxy`. Only this builder takes a channel's options.
    # The usual builder then returns the same session, and switches pyspark's functions over to Spark Connect.
    ConnectSession.builder.channelBuilder(DefaultChannelBuilder(url, [("grpc.enable_http_proxy", 0)])).getOrCreate()
    master = os.environ.pop("MASTER", None)  # pyspark refuses to connect while it is set, even to nothing.
    try:
        return SparkSession.builder.remote(url).getOrCreate()
    finally:
        if master is not None:
            os.environ["MASTER"] = master


@contextmanager
def _keeping_signals() -> Iterator[None]:
    """Restore this process's handlers of SIGINT and SIGTERM after the block, since Sail installs its own.

    This goes through the C API, because `signal.signal` works in the main thread only.
    """
    get_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    set_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))
    handlers = {number: get_handler(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            set_handler(number, handler)
