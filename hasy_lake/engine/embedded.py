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
    if Workers.running is None or Workers.running.is_stopped:
        Workers.running = Workers(CORES)
        atexit.register(Workers.running.stop)


@cache
def session() -> "SparkSession":
    """One for the life of the process."""
    for name, value in _SETTINGS.items():
        os.environ.setdefault(name, value)
    from pysail.spark import SparkConnectServer

    with _keeping_signals():
        server = SparkConnectServer(ip="127.0.0.1")
        server.start()
        assert server.listening_address is not None
        spark = remote_session(f"sc://127.0.0.1:{server.listening_address[1]}")
        spark.client.set_retry_policies([])  # They are for networks, and would wait ten minutes for a dead server.
        assert spark.version  # Once it has answered, the server has set its handlers.
    atexit.register(server.stop)
    atexit.register(spark.stop)
    return spark


def workers_of(spark: "SparkSession") -> Workers | None:
    """A process may hold another session beside the embedded one."""
    return Workers.running if session.cache_info().currsize and spark is session() else None


def remote_session(url: str) -> "SparkSession":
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
    """Sail takes Ctrl-C to stop its server. `signal.signal` could undo that from the main thread only."""
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    put = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))
    handlers = {number: get(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            put(number, handler)
