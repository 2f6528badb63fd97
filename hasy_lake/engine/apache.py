"""Starting Apache Spark, and keeping it off the terminal."""

import logging
import os
import sys
from importlib.resources import files
from pathlib import Path

from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from hasy_lake.engine.java import require_java
from hasy_lake.engine.settings import NO_BLIND_BROADCAST

_DEFAULTS = {
    "spark.ui.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    **NO_BLIND_BROADCAST,
}
_LOG_SETTINGS = """\
rootLogger.level = warn
rootLogger.appenderRef.file.ref = file
appender.file.type = File
appender.file.name = file
appender.file.fileName = ${sys:hasy-lake.log}
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %d %p %c{1}: %m%n%ex
"""


def start(master: str | None, log: Path) -> SparkSession:
    """Start Apache Spark on `master`, or on the one that its own settings name. Its messages go to the file `log`."""
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # Under spark-submit the JVM is already up.
        require_java()
    options = (files(__package__) / "jvm.options").read_text().splitlines()
    os.environ.setdefault("SPARK_SUBMIT_OPTS", " ".join(line for line in options if line.startswith("-")))
    logging.getLogger("py4j").disabled = True  # It logs a traceback beside every error that it raises.
    with log.open("ab") as stream:
        # This runs spark-submit, which has to know the master to prepare for YARN or Kubernetes.
        submitted = SparkConf(loadDefaults=False).setAll([("spark.master", master)] if master else [])
        SparkContext._ensure_initialized(gateway=launch_gateway(submitted, {"stderr": stream}))
    _log_to(log)
    conf = SparkConf().setAppName("hasy-lake").set("spark.ui.showConsoleProgress", "false")
    if master:
        conf.setMaster(master)
    for key, value in _DEFAULTS.items():
        conf.setIfMissing(key, value)
    is_local = (conf.get("spark.master") or "local").startswith("local")
    if is_local:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        conf.setIfMissing("spark.python.daemon.module", "hasy_lake.engine.daemon")
        conf.setIfMissing("spark.driver.host", "127.0.0.1")
        conf.setIfMissing("spark.sql.shuffle.partitions", str(os.cpu_count()))
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _log_to(log: Path) -> None:
    """Send the JVM's log and its standard error to a file."""
    jvm = SparkContext._jvm
    assert jvm is not None
    settings = log.with_name("log4j2.properties")
    settings.write_text(_LOG_SETTINGS)
    jvm.System.setProperty("hasy-lake.log", str(log))
    jvm.System.setErr(jvm.java.io.PrintStream(jvm.java.io.FileOutputStream(str(log), True), True))
    jvm.org.apache.logging.log4j.core.config.Configurator.reconfigure(jvm.java.io.File(str(settings)).toURI())
