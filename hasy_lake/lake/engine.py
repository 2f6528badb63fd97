"""The Spark session: started only when a step has work to do, and kept off the terminal."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from hasy_lake.errors import LakeError

_DEFAULTS = {"spark.ui.enabled": "false"}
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
    def __init__(self, scratch: Path, master: str | None = None) -> None:
        self.log = scratch / "spark.log"
        self._master = master
        self._owns_session = False

    @cached_property
    def spark(self) -> SparkSession:
        if running := SparkSession.getActiveSession():
            return running
        try:
            with _stderr_to(self.log):
                session = self._start()
        except PySparkException as error:
            require_java()
            raise LakeError(f"Spark did not start ({error})", "See its log.", str(self.log)) from None
        self._owns_session = True
        return session

    def stop(self) -> None:
        if self._owns_session:
            self.spark.stop()

    def _start(self) -> SparkSession:
        # Under spark-submit the JVM is already up, and this only connects to it.
        SparkContext._ensure_initialized(conf=SparkConf(loadDefaults=False))
        self._log_to_file()
        conf = SparkConf().setAppName("hasy-lake").set("spark.ui.showConsoleProgress", "false")
        if self._master:
            conf.setMaster(self._master)
        for key, value in _DEFAULTS.items():
            conf.setIfMissing(key, value)
        if (conf.get("spark.master") or "local").startswith("local"):
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            conf.setIfMissing("spark.driver.host", "127.0.0.1")
            conf.setIfMissing("spark.sql.shuffle.partitions", str(os.cpu_count()))
        return SparkSession.builder.config(conf=conf).getOrCreate()

    def _log_to_file(self) -> None:
        jvm = SparkContext._jvm
        assert jvm is not None
        settings = self.log.with_name("log4j2.properties")
        settings.write_text(_LOG_SETTINGS)
        jvm.System.setProperty("hasy-lake.log", str(self.log))
        jvm.System.setErr(jvm.java.io.PrintStream(jvm.java.io.FileOutputStream(str(self.log), True), True))
        jvm.org.apache.logging.log4j.core.config.Configurator.reconfigure(jvm.java.io.File(str(settings)).toURI())


def require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(str(Path(home, "bin", "java")) if home else "java")
    fix = "Install Java 17 or later (`apt install default-jre-headless`, `brew install openjdk@17`), or set JAVA_HOME."
    if java is None:
        raise LakeError(f"Spark needs Java, and there is none {f'in {home}' if home else 'on PATH'}", fix)
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if version is None or int(version[1]) < 17:
        raise LakeError(f"Spark needs Java 17 or later, and {java} is not that", fix)


@contextmanager
def _stderr_to(log: Path) -> Iterator[None]:
    """A JVM started in here inherits the log as its standard error, and keeps it."""
    sys.stderr.flush()
    terminal = os.dup(2)
    try:
        with log.open("ab") as file:
            os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
