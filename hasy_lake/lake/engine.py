"""The Spark session: started only when a step has work to do, and kept off the terminal."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from hasy_lake.errors import LakeError
from hasy_lake.lake import cluster
from hasy_lake.lake.java import require_java
from hasy_lake.lake.layout import Lake

_DEFAULTS = {
    "spark.ui.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    # Our tables come out of a range of shard numbers, so Spark takes each for a few bytes and would broadcast it
    # through the driver. It may still do so once it has seen that a table is small.
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.adaptive.autoBroadcastJoinThreshold": "2m",
}
_SPARK_FAILURES = (PySparkException, Py4JError, ConnectionError)
_LOG_SETTINGS = """\
rootLogger.level = warn
rootLogger.appenderRef.file.ref = file
appender.file.type = File
appender.file.name = file
appender.file.fileName = ${sys:hasy-lake.log}
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %d %p %c{1}: %m%n%ex
"""


class Engine:
    def __init__(self, lake: Lake, master: str | None = None) -> None:
        self.log = lake.scratch / "spark.log"
        self._lake = lake
        self._master = master
        self._found = SparkSession.getActiveSession()
        self._own: SparkSession | None = None
        self._starting = threading.Lock()
        self._failure: BaseException | None = None

    @property
    def spark(self) -> SparkSession:
        with self._starting:
            if self._failure:
                raise self._failure
            try:
                return self._found or self._own or self._start()
            except BaseException as error:
                self._failure = error
                raise

    def cancel(self) -> None:
        if session := self._found or self._own:
            with suppress(*_SPARK_FAILURES):
                session.sparkContext.cancelAllJobs()

    def stop(self) -> None:
        if self._own:
            with suppress(*_SPARK_FAILURES):
                self._own.stop()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Stop the session afterwards, and put a failure of Spark itself into a few lines."""
        try:
            yield
        except _SPARK_FAILURES as error:
            if os.environ.get("HASY_LAKE_TRACEBACK"):
                raise
            require_java()
            fix = "See Spark's log, and run the command again: finished steps are kept."
            raise LakeError(f"Spark failed: {_root_cause(error)}", fix, str(self.log)) from None
        finally:
            self.stop()

    def _start(self) -> SparkSession:
        os.environ.setdefault("SPARK_SUBMIT_OPTS", _jvm_options())
        with self.log.open("ab") as log:
            # Under spark-submit the JVM is already up, and this only connects to it.
            SparkContext._ensure_initialized(gateway=launch_gateway(popen_kwargs={"stderr": log}))
        self._log_to_file()
        conf = SparkConf().setAppName("hasy-lake").set("spark.ui.showConsoleProgress", "false")
        if self._master:
            conf.setMaster(self._master)
        for key, value in _DEFAULTS.items():
            conf.setIfMissing(key, value)
        if is_local := (conf.get("spark.master") or "local").startswith("local"):
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            conf.setIfMissing("spark.python.daemon.module", "hasy_lake.lake.daemon")
            conf.setIfMissing("spark.driver.host", "127.0.0.1")
            conf.setIfMissing("spark.sql.shuffle.partitions", str(os.cpu_count()))
        self._own = SparkSession.builder.config(conf=conf).getOrCreate()
        if not is_local:
            cluster.prepare(self._own, self._lake)
        return self._own

    def _log_to_file(self) -> None:
        jvm = SparkContext._jvm
        assert jvm is not None
        settings = self.log.with_name("log4j2.properties")
        settings.write_text(_LOG_SETTINGS)
        jvm.System.setProperty("hasy-lake.log", str(self.log))
        jvm.System.setErr(jvm.java.io.PrintStream(jvm.java.io.FileOutputStream(str(self.log), True), True))
        jvm.org.apache.logging.log4j.core.config.Configurator.reconfigure(jvm.java.io.File(str(settings)).toURI())


def _root_cause(error: Exception) -> str:
    """The last exception that Spark's text names. It nests Java's and Python's stack traces."""
    try:
        text = str(error)
    except _SPARK_FAILURES:  # Py4J asks the JVM for the text.
        text = ""
    causes = re.findall(r"^(?:Caused by: |: )?[\w.]*(?:Exception|Error): (.+)$", text, re.MULTILINE)
    if causes or isinstance(error, PySparkException):
        return (causes[-1] if causes else text.partition("\n")[0])[:300]
    return "its Java process ended"


def _jvm_options() -> str:
    """The file that dvc.yaml gives to spark-submit."""
    text = (files("hasy_lake") / "workspace/template/jobs/jvm.options").read_text()
    return " ".join(line for line in text.splitlines() if line.startswith("-"))
